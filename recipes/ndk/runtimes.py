"""The code that the open NDK links into every binary, compiled from source."""

from pkgeval import Artifact, artifact, cc, file, source, text, tree
from recipes.ndk.layout import API, Abi

_COPTS = ("-DNDEBUG", "-fvisibility=hidden", "-w")
_CXXOPTS = ("-std=c++23", "-fvisibility-inlines-hidden", "-D_LIBCPP_BUILDING_LIBRARY")

# Only the routines that clang calls on these CPUs, all of which have floating-point hardware.
_BUILTINS = """
    atomic.c clear_cache.c emutls.c gcc_personality_v0.c int_util.c os_version_check.c
    mul[sd]c3.c div[sd]c3.c powi[sd]f2.c extendhfsf2.c trunc[sd]f[hb]f2.c mulo?i4.c popcount?i2.c
"""
_BUILTINS_64 = """
    *ti3.c *modti4.c c[lt]zti2.c fix*[sdt]fti.c float*ti[sdt]f.c *tf[23].c *tc3.c fix*tf[sd]i.c float*[sd]itf.c
    trunctf[hsd]f2.c
"""
_BUILTINS_OF = {
    "aarch64": f"{_BUILTINS_64} aarch64/fp_mode.c",
    "x86_64": f"{_BUILTINS_64} i386/fp_mode.c cpu_model/x86.c",
    "arm": """
        *di3.c *moddi4.c fix*[sd]fdi.c float*di[sd]f.c arm/fp_mode.c arm/*divsi3.S arm/*modsi[34].S
        arm/aeabi_*divmod.S arm/aeabi_mem*.S arm/aeabi_div0.c
    """,
}


def runtimes(abi: Abi, clang: str, toolchain: cc.Toolchain) -> Artifact:
    """Each at the path where clang's driver looks for it. `clang` is the folder of the compiler's own files."""
    versioned = f"{abi.libraries}/{API}"
    begin, end = file("native/ndk/start/crtbegin.c"), file("native/ndk/start/crtend.c")
    return tree(
        {
            f"{clang}/lib/linux/libclang_rt.builtins-{abi.arch}-android.a": _builtins(abi, toolchain),
            f"{clang}/lib/linux/{abi.arch}/libunwind.a": _libunwind(toolchain),
            f"{abi.libraries}/libc++_static.a": _libcxx(toolchain),
            f"{abi.libraries}/libc++abi.a": _libcxxabi(toolchain),
            f"{versioned}/libc++.a": text("INPUT(-lc++_static -lc++abi)\n"),
            f"{versioned}/crtbegin_so.o": cc.object(begin, toolchain=toolchain),
            f"{versioned}/crtbegin_dynamic.o": cc.object(begin, defines=["PROGRAM"], toolchain=toolchain),
            f"{versioned}/crtend_so.o": cc.object(end, toolchain=toolchain),
            f"{versioned}/crtend_android.o": cc.object(end, toolchain=toolchain),
        }
    )


def _builtins(abi: Abi, toolchain: cc.Toolchain) -> Artifact:
    src = source("llvm_runtimes") / "compiler-rt/lib/builtins"
    library = cc.library(
        name="builtins",
        srcs=src.glob(*_BUILTINS.split(), *_BUILTINS_OF[abi.arch].split(), exclude=["*xf*"]),
        hdrs=src.glob("*.h", "*.inc", "cpu_model/*.h"),
        defines=["VISIBILITY_HIDDEN", "COMPILER_RT_HAS_FLOAT16"],
        copts=[*_COPTS, "-fno-builtin", "-fomit-frame-pointer"],
        toolchain=toolchain,
    )
    return artifact(library)


def _libunwind(toolchain: cc.Toolchain) -> Artifact:
    src = source("llvm_runtimes") / "libunwind"
    library = cc.library(
        name="unwind",
        srcs=src.glob("src/libunwind.cpp", "src/Unwind-EHABI.cpp", "src/UnwindLevel1*.c", "src/*.S"),
        hdrs=src.glob("include/**/*.h", "src/*.h", "src/*.hpp"),
        includes=[src / "include"],
        defines=["_LIBUNWIND_IS_NATIVE_ONLY", "_LIBUNWIND_HIDE_SYMBOLS", "_LIBUNWIND_USE_DLADDR=0"],
        copts=_COPTS,
        conlyopts=["-fexceptions"],
        cxxopts=["-nostdinc++", "-fno-exceptions", "-fno-rtti"],
        toolchain=toolchain,
    )
    return artifact(library)


def _libcxxabi(toolchain: cc.Toolchain) -> Artifact:
    src = source("llvm_runtimes")
    library = cc.library(
        name="c++abi",
        srcs=src.glob("libcxxabi/src/*.cpp", exclude=["**/cxa_noexception.cpp"]),
        hdrs=src.glob(
            "libcxxabi/src/**/*.h",
            "libcxxabi/src/**/*.def",
            "libcxx/src/include/*.h",
            "libunwind/include/*.h",
        ),
        includes=[src / "libcxx/src", src / "libunwind/include"],
        defines=["_LIBCXXABI_BUILDING_LIBRARY", "HAVE___CXA_THREAD_ATEXIT_IMPL"],
        copts=_COPTS,
        cxxopts=_CXXOPTS,
        toolchain=toolchain,
    )
    return artifact(library)


def _libcxx(toolchain: cc.Toolchain) -> Artifact:
    src = source("llvm_runtimes") / "libcxx/src"
    library = cc.library(
        name="c++_static",
        # libc++abi has operator new, and the builtins have the 128-bit arithmetic.
        srcs=src.glob("*.cpp", "filesystem/*.cpp", "ryu/*.cpp", exclude=["new.cpp", "*/int128_builtins.cpp"]),
        hdrs=src.glob("**/*.h", "**/*.ipp"),
        includes=[src],
        defines=["LIBCXX_BUILDING_LIBCXXABI", "_LIBCPP_REMOVE_TRANSITIVE_INCLUDES"],
        copts=_COPTS,
        cxxopts=_CXXOPTS,
        toolchain=toolchain,
    )
    return artifact(library)
