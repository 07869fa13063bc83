"""Runs Android code on emulite's copy of Android's libc, and writes all that it prints or logs to $out.

Reads the environment: emulite (the package), binary, files (the guest's), request (JSON) and out.
"""

import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any, BinaryIO

sys.path.insert(0, os.environ["emulite"])
emulite = importlib.import_module("emulite")

ARM64, ARM = 183, 40  # ELF machines
EMULATORS = {ARM64: "AndroidEmulator64", ARM: "AndroidEmulator32"}
LONGEST_LOG_LINE = 1 << 20
IONBF = 2
# The architecture, variant and part of a Cortex-A75 and a Cortex-A15. XNNPACK chooses its instructions by
# these, and Unicorn's 32-bit CPU has none that are newer.
CORES = {ARM64: (8, 2, 0xD0A), ARM: (7, 2, 0xC0F)}
UNAME = {
    "ostype": "Linux",
    "hostname": "localhost",
    "osrelease": "3.10.0",
    "version": "#1",
    "domainname": "(none)",
}
KERNEL = {f"ro.kernel.{name}": value for name, value in UNAME.items()}
CPU_INFO = """\
processor: 0
CPU implementer: 0x41
CPU architecture: {}
CPU variant: {:#x}
CPU part: {:#x}
CPU revision: 1
"""


def find_unwind_table(emulator: Any) -> int:
    """dl_unwind_find_exidx, which exceptions need on 32-bit ARM and emulite's loader lacks."""
    module = emulator.module_at(emulator.get_argument(0))
    table = module and module.find_section(".ARM.exidx")
    emulator.get_argument_pointer(1).write_u32(table.size // 8 if table else 0)
    return int(table.address) if table else 0


def open_library(emulator: Any) -> Any:
    """dlopen. emulite's own stops the run where Android's gives NULL for an absent library."""
    name = emulator.get_argument(0) and emulator.mem.read_cstr(emulator.get_argument(0))
    if name and not emulator.loader.find_loaded(name) and not emulator.loader._find_existing_file(name):
        emulator.libc._dl_error = f'dlopen failed: library "{name}" not found'
        return 0
    return emulator.libc._dlopen(emulator)


def find_symbol(emulator: Any) -> Any:
    """dlsym. emulite's own gives libc's code even for a function that it simulates, such as getauxval."""
    simulated = emulator.libc.resolve_override(emulator.mem.read_cstr(emulator.get_argument(1)))
    found = emulator.libc._dlsym(emulator)
    return found and (simulated or found)


def prepare_libc(emulator: Any) -> None:
    libc = emulator.load_library("libc.so")
    libc.require_symbol_pointer("environ").write_pointer(emulator.calloc(1, 8))  # setenv needs a list
    # emulite's exit flushes no stream, and a crash would lose the last lines too.
    libc.call_symbol("setvbuf", libc.require_symbol_pointer("stdout").read_pointer(), 0, IONBF, 0)


def start(binary: Path, arguments: list[str], output: BinaryIO) -> Any:
    header = binary.read_bytes()[:20]
    machine = int.from_bytes(header[18:], "little")
    if not header.startswith(b"\x7fELF") or machine not in EMULATORS:
        sys.exit(
            f"{binary.name} is not built for android-arm64 or android-arm, which are all that can be run"
        )
    emulator = getattr(emulite, EMULATORS[machine])(
        stdout=output,
        stderr=output,
        profile=emulite.AndroidProfile(seed=1, arguments=arguments),
        device=emulite.AndroidDevice(KERNEL, seed=1, hwcap2_arm32=0),  # the default has ARMv8's extensions
    )

    def log(_emulator: object, _priority: int, tag: str, message: tuple[bytes, int], **_: object) -> int:
        return output.write(tag.encode() + b": " + message[0].removesuffix(b"\n") + b"\n")

    # emulite has no public way to get at logcat's lines, and formats them only for its own log.
    emulator.libc._log_record = log
    emulator.libc._log_format_limit = lambda _emulator: LONGEST_LOG_LINE

    if machine == ARM:  # emulite can't unwind from a fault there, and would hide the fault
        emulator.backtrace = list
    emulator.register_libc("dl_unwind_find_exidx", find_unwind_table)
    emulator.register_libc("dlopen", open_library)
    emulator.register_libc("dlsym", find_symbol)
    # Without these files cpuinfo fails, and TFLite goes on without XNNPACK.
    emulator.add_file("/proc/cpuinfo", CPU_INFO.format(*CORES[machine]).encode())
    for name in ("possible", "present"):
        emulator.add_file(f"/sys/devices/system/cpu/{name}", b"0\n")

    emulator.filesystem.chdir(emulator.profile.data_dir)  # the one place where an app may write
    files = Path(os.environ["files"])
    for path in files.rglob("*"):
        if path.is_file():
            emulator.map_file(f"/{path.relative_to(files)}", path)
            if path.suffix == ".so":  # emulite's loader does not look among the device's files
                emulator.loader.add_search_path(path.parent)
    return emulator


def run(binary: Path, request: dict[str, Any], output: BinaryIO) -> int:
    if request["kind"] == "program":
        emulator = start(binary, request["arguments"], output)
        emulator.load_executable(binary)
        prepare_libc(emulator)
        status = int(emulator.run_executable())
    else:
        emulator = start(binary, [], output)
        status = call(emulator, binary, request, output)
    for path in [] if status else request["dump"]:
        output.write(f"{path}: {emulator.vfs.read_bytes(path).hex()}\n".encode())
    return status


def call(emulator: Any, binary: Path, request: dict[str, Any], output: BinaryIO) -> int:
    arguments = request["arguments"]
    library = emulator.load_library(binary)
    prepare_libc(emulator)
    emulator.run_initializers()
    status, result = 0, None
    if request["kind"] == "function":
        status = library.call_symbol(request["function"], *arguments) & 0xFFFFFFFF
    else:
        if library.find_symbol("JNI_OnLoad"):
            emulator.call_jni_onload(library)
        java_class = emulator.java_class(request["class"])
        result = java_class.call_static(request["method"], request["signature"], *arguments)
    if result is not None:
        output.write(f"{result}\n".encode())
    return int(status)


def main() -> None:
    binary, out = Path(os.environ["binary"]), Path(os.environ["out"])
    try:
        with out.open("wb") as output:
            status = run(binary, json.loads(os.environ["request"]), output)
    except emulite.EmuliteError as error:
        sys.exit(f"{binary.name} stopped: {error}")
    finally:
        sys.stdout.buffer.write(out.read_bytes())  # so that a failed step's log shows how far it came
    if status:
        sys.exit(f"{binary.name} failed with status {status}")


if __name__ == "__main__":
    main()
