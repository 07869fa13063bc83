"""What the open NDK links, run on Android's real libc."""

import pytest
from elftools.elf.elffile import ELFFile

ARM64 = ("--target", "android-arm64")
RUNNABLE = ["android-arm64", pytest.param("android-arm", marks=pytest.mark.long)]
LINKABLE = [*RUNNABLE, pytest.param("android-x86_64", marks=pytest.mark.long)]


@pytest.mark.parametrize("target", RUNNABLE)
def test_threads_exceptions_streams_and_files(checks, target):
    assert checks.build("exercised", "--target", target).text.splitlines() == [
        "threads 0123 4 0",
        "exceptions thrown: No such file or directory 1 2",
        "streams 0.833 255 word 0.1 xxx",
        "files hello copy.txt 10",
        "arithmetic 3.5 375299968947541 1 (1,-7)",
        "tag: logged 42",
    ]


@pytest.mark.parametrize("target", RUNNABLE)
def test_a_program_starts_and_ends(checks, target):
    assert (
        checks.build("program_output", "--target", target).text
        == "constructor\nmain 2 two words\ndestructor\n"
    )


def test_a_jni_method_gives_its_result(checks):
    assert checks.build("jni_result", *ARM64).text == "7\n"


@pytest.mark.parametrize(
    ("name", "cause"), [("failing", "failed with status 3"), ("crashing", "stopped: abort()")]
)
def test_a_failure_fails_the_step_and_shows_the_output(checks, name, cause):
    errors = checks.run("build", name, *ARM64, code=1).stderr
    assert "about to return" in errors
    assert f"libruntime.so {cause}" in errors


@pytest.mark.parametrize("target", LINKABLE)
def test_all_of_the_runtime_links(checks, target):
    assert (
        b"recursive_directory_iterator" in checks.build("whole_runtime", "--target", target).path.read_bytes()
    )


@pytest.mark.parametrize("target", LINKABLE)
def test_a_library_suits_android_6_to_15(checks, target):
    with checks.build("runtime", "--target", target).path.open("rb") as file:
        elf = ELFFile(file)
        assert {segment["p_align"] for segment in elf.iter_segments("PT_LOAD")} == {16384}
        assert {".hash", ".gnu.hash", ".note.android.ident"} <= {
            section.name for section in elf.iter_sections()
        }
        needed = {tag.needed for tag in elf.get_section_by_name(".dynamic").iter_tags("DT_NEEDED")}
        assert needed == {"libc.so", "libm.so", "libdl.so", "liblog.so"}


def test_compiling_needs_no_library(checks):
    root = checks.build("compiling_root", *ARM64).path
    assert (root / "sysroot/usr/include/jni.h").is_file()
    assert [path for path in root.rglob("*") if path.suffix in (".a", ".o", ".so")] == []


def test_wrong_choices_are_named(checks):
    assert "add --target android-arm64" in checks.run("build", "ndk", code=2).stderr
    assert (
        "'open' or 'google', not 'r27'"
        in checks.run("build", "ndk", *ARM64, "--set", "ndk=r27", code=2).stderr
    )
