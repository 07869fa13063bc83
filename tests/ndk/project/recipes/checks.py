import json

from collection.emulator import android_libraries, call_function, call_static, run_program
from collection.ndk.headers import ndk_libc_headers
from collection.ndk.layout import MOUNT, PREBUILT
from collection.ndk.reference import rust_libc
from collection.ndk.stubs import LIBRARIES, exports
from collection.ndk.toolchain import ndk_toolchain

from pkgeval import cc, file, glob, python, recipe, resolve, text


@recipe
def comparison(ctx):
    tools = resolve(ndk_toolchain)
    return python(
        "import os, sys; sys.path.insert(0, os.environ['scripts']); import compare; compare.main(**os.environ)",
        root=tools.root,
        scripts=file("abi").glob("*.py"),
        compiler=json.dumps([tools.cc, *tools.copts]),
        cpu=ctx.target.cpu,
        crate=rust_libc(),
        headers=ndk_libc_headers,
        symbols=[name.lstrip("&") for library in LIBRARIES for name in exports(library, ctx.target.cpu)],
    )


@recipe
def system_libraries(ctx):
    return android_libraries() / ("lib" if ctx.target.cpu == "arm" else "lib64")


@recipe
def measured(ctx):
    return run_program(cc.binary(srcs=[file("measure.c")], copts=["-O0", "-fno-builtin"]))


@recipe
def program_output(ctx):
    return run_program(cc.binary(srcs=[file("program.c")]), "two words")


@recipe
def runtime(ctx):
    return cc.shared_library(srcs=glob("runtime.cc"), linkopts=["-llog"])


@recipe
def exercised(ctx):
    path = "/data/local/tmp/given.txt"
    return call_function(runtime, "exercise", path, files={path: text("hello\nworld\n")})


@recipe
def failing(ctx):
    return call_function(runtime, "status", 3)


@recipe
def crashing(ctx):
    return call_function(runtime, "status", -1)


@recipe
def whole_runtime(ctx):
    archives = ["-lc++_static", "-lc++abi", "-l:libunwind.a"]
    cpu = {"arm64": "aarch64"}.get(ctx.target.cpu, ctx.target.cpu)
    archives.append(f"/{MOUNT}/{PREBUILT}/lib/clang/19/lib/linux/libclang_rt.builtins-{cpu}-android.a")
    everything = ["-Wl,--no-gc-sections,--whole-archive", *archives, "-Wl,--no-whole-archive"]
    return cc.shared_library(srcs=[text("", "empty.c")], linkopts=everything)


@recipe
def jni_result(ctx):
    return call_static(runtime, "org.example.Native", "length", "(Ljava/lang/String;)I", "seven c")


@recipe
def unchecked(ctx):
    code = "#include <pwd.h>\nint mine(void);\nint use(void) { return getpwent() && mine(); }\n"
    return cc.shared_library(srcs=[text(code, "use.c")])


@recipe
def compiling_root(ctx):
    return resolve(ndk_toolchain).root / "opt/ndk/toolchains/llvm/prebuilt/linux-x86_64"
