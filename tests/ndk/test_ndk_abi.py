"""The open NDK's headers and stubs against bionic's."""

import json
import re
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

TARGETS = ["android-arm64", "android-arm", "android-x86_64"]
MEASURED = set(
    re.findall(
        r"(?:VALUE|HOLDS|FILLS|FITS)\((\w+),", (Path(__file__).parent / "project/measure.c").read_text()
    )
)

# Constants that no libc is free to choose: C, POSIX, the CPU or the ELF format fixes them.
STANDARD_HEADERS = {"stdint.h", "bits/stdint.h", "elf.h", "endian.h", "complex.h", "enum"}
STANDARD_CONSTANTS = """
    *CHAR_M?? CHAR_BIT *SHRT_M?? UINT_MAX *LONG_M?? SSIZE_MAX WORD_BIT LONG_BIT NBBY DEV_BSIZE NFDBITS NGREG
    M_* HUGE_VAL* INFINITY MAXFLOAT MATH_ERR* FP_FAST_FMA* CLOCKS_PER_SEC INET*_ADDRSTRLEN IPPORT_RESERVED
    _POSIX*_MAX _POSIX_MAX_* _POSIX_PIPE_BUF _POSIX_CLOCKRES_MIN _POSIX_THREAD_DESTRUCTOR_ITERATIONS
    _XOPEN_*_MAX _BSD_SOURCE
"""
# Taken from bionic's own headers. The crate lacks it, and the emulator has a loader of its own.
UNTESTABLE = {"RTLD_NEXT"}
# Types that only the compiler defines, or that code sees only through a pointer.
OPAQUE_TYPES = {"DIR", "FILE", "va_list", "__isoc_va_list", "uint16_t", "uint32_t", "_Unwind_Ptr"}
# The crate's fields that C code does not name: private ones, Rust's names for unions, and statx's newest.
RUST_ONLY_FIELDS = [
    "* prop_info*",
    "* pthread_attr_t.*",
    "* epoll_event.u64",
    "* ucontext_t.uc_sigmask[_6]*",
    "* statx.stx_[md]*",
]
# No header declares these. The compiler and the start files call them, and Abseil declares __mmap2 itself.
UNDECLARED = {"__libc_init", "__mmap2", "__register_atfork", "__stack_chk_fail", "__stack_chk_guard"}


def unexplained(names, patterns):
    return sorted(name for name in names if not any(fnmatchcase(name, pattern) for pattern in patterns))


def compared(checks, target):
    return json.loads(checks.build("comparison", "--target", target).text)


@pytest.mark.parametrize("target", TARGETS)
def test_headers_agree_with_bionic(checks, target):
    report = compared(checks, target)
    constants, types, functions = report["constants"], report["types"], report["functions"]

    assert constants["wrong"] == {}
    assert {"_SC_PAGESIZE", "RTLD_DEFAULT", "LC_ALL_MASK", "O_DIRECTORY", "SYS_futex"} <= set(
        constants["checked"]
    )
    chosen = [name for name, header in constants["unchecked"].items() if header not in STANDARD_HEADERS]
    assert unexplained(chosen, [*STANDARD_CONSTANTS.split(), *MEASURED, *UNTESTABLE]) == []

    wrong = types["wrong"]
    if target == "android-arm64":  # the crate has these two wrong, so the kernel's header decides
        ours, kernels = report["ucontext"]
        assert (
            ours
            == kernels
            == [wrong.pop("sizeof ucontext_t")[0], wrong.pop("offset ucontext_t.uc_mcontext")[0]]
        )
    assert unexplained(wrong, RUST_ONLY_FIELDS) == []
    assert all(ours is None for ours, _ in wrong.values())
    assert {"offset stat.st_size", "offset sigaction.sa_mask", "sizeof pthread_mutex_t"} <= set(
        types["checked"]
    )
    assert set(types["unchecked"]) <= MEASURED | OPAQUE_TYPES

    assert functions["wrong"] == {}
    assert {"mmap 6", "lseek64 2", "pthread_create 1"} <= set(functions["checked"])
    assert unexplained(report["undeclared"], [*UNDECLARED, "__cxa_*"]) == []


@pytest.mark.parametrize("target", ["android-arm64", pytest.param("android-arm", marks=pytest.mark.long)])
def test_headers_agree_with_what_the_real_libc_does(checks, target):
    lines = [line.split() for line in checks.build("measured", "--target", target).text.splitlines()]
    assert {name for name, _, _ in lines} == MEASURED - {"name", "type"}
    assert [line for line in lines if line[1] != line[2]] == []


def symbols(path):
    with path.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
        return {(s.name, s["st_info"]["type"] == "STT_OBJECT") for s in table if s["st_shndx"] != "SHN_UNDEF"}


@pytest.mark.parametrize("target", ["android-arm64", "android-arm"])
def test_android_6_has_every_exported_symbol(checks, target):
    stubs = checks.build("ndk_stubs", "--target", target).path
    real = checks.build("system_libraries", "--target", target).path
    assert sorted(stub.name for stub in stubs.iterdir()) == ["libc.so", "libdl.so", "liblog.so", "libm.so"]
    for stub in stubs.iterdir():
        exported = symbols(stub)
        assert exported
        assert exported - symbols(real / stub.name) == set()


def test_an_unchecked_function_is_a_link_error_that_says_so(checks):
    errors = checks.run("build", "unchecked", "--target", "android-arm64", code=1).stderr
    assert "getpwent: the open NDK has not checked this symbol" in errors
    assert "native/ndk/exports/" in errors
    assert "undefined symbol: mine" in errors
    assert "mine: the open NDK" not in errors
