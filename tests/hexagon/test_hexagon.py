"""The Hexagon recipes, against the stand-in for Qualcomm's archive. Nothing here can run on a DSP."""

import io
import re
import tarfile
import uuid
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from apk_inspection import report, vendor_libraries
from benchmark_runs import DEVICE, libraries, run_on_android
from conv_model import UINT8, Network
from driver import CHECKOUT, Project
from repinned import added, repinned_collection

STAND_IN = Path(__file__).parent / "stand_in"
ARCHIVE = "hexagon_nn_headers_v1.20.0.9.tgz"
SKELETONS = {
    f"libhexagon_nn_skel{suffix}.so": f"DSP code{suffix}".encode() for suffix in ("", "_v65", "_v66")
}
INTERFACE = "libhexagon_interface.so"
ON = ("--set", "hexagon=true")
SOURCES = ("--override-input", f"hexagon_nn={STAND_IN}")

# In place of the phone's own library.
FASTRPC = """
    @recipe
    def fastrpc(ctx):
        code = text("int remote_handle64_open(const char* name, void* handle) { return 0; }", "fastrpc.c")
        return cc.shared_library(name="cdsprpc", srcs=code)
    """


@pytest.fixture(scope="module")
def skeletons(tmp_path_factory):
    """By an override, since stand-ins that were added to the developer's store would pass for real ones."""
    folder = tmp_path_factory.mktemp("skeletons")
    for name, content in SKELETONS.items():
        (folder / name).write_bytes(content)
    return "--override-input", f"hexagon_skeletons={folder}"


@pytest.fixture(scope="module")
def apk(collection, skeletons):
    abis = ("--set", "abis=arm64-v8a,armeabi-v7a,x86_64")
    return collection.build("benchmark_model", *ON, *abis, *SOURCES, *skeletons).path


def test_a_missing_file_is_named_with_its_origin_and_the_command(project):
    empty = Project(CHECKOUT, project.store)
    said = empty.run("build", "hexagon_nn", *ON, "--no-link", "--locked", "--offline", code=1).stderr
    assert f"/tflite/{ARCHIVE}" in said and f"pkgeval store add {ARCHIVE}" in said

    said = empty.run("fetch", "hexagon_skeletons", "--locked", "--offline", code=1).stderr
    assert "/tflite/hexagon_nn_skel_v1.20.0.1.run" in said
    assert all(f"pkgeval store add {name}" in said for name in SKELETONS)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hexagon_nn", "--target", "android-x86_64"], "for arm64-v8a and armeabi-v7a only, not x86_64"),
        (["hexagon_interface"], "for Android on ARM only"),
        (["hexagon_nn", "--override-input", "hexagon_nn=."], "the folder that holds hexagon/"),
    ],
)
def test_a_wrong_call_is_named(project, arguments, message):
    assert message in project.run("build", *arguments, "--offline", code=2).stderr


def test_the_apk_needs_the_interface(collection, skeletons):
    flags = ("--locked", *ON, *SOURCES, *skeletons)
    assert (
        INTERFACE in collection.run("why", "benchmark_model", "--depends", "hexagon_interface", *flags).stdout
    )


@pytest.mark.long
def test_hexagon_nn_builds_from_an_added_archive(tmp_path, user_store, skeletons):
    archive = tmp_path / ARCHIVE
    with tarfile.open(archive, "w:gz") as packed:
        packed.add(STAND_IN / "hexagon", "hexagon")
        packed.addfile(tarfile.TarInfo(str(uuid.uuid4())))  # so that the store has never seen it
    url = f"file://{tmp_path}/absent/{ARCHIVE}"
    project = repinned_collection(tmp_path / "collection", user_store, "hexagon_nn", archive, url)
    with added(project, archive):
        built = project.build(
            "hexagon_nn", *ON, "--set", "abis=arm64-v8a,armeabi-v7a,x86_64", *skeletons
        ).path
    assert sorted(folder.name for folder in built.iterdir()) == ["arm64-v8a", "armeabi-v7a"]
    for folder in built.iterdir():
        assert {each.name for each in folder.iterdir()} == {INTERFACE, "libhexagon_delegate.a", *SKELETONS}
        delegate = (folder / "libhexagon_delegate.a").read_bytes()
        assert b"TfLiteHexagonDelegateCreate" in delegate and b"conv_2d_builder.cc.o" in delegate


@pytest.mark.long
def test_the_apk_has_it_for_arm_only(apk, collection):
    for abi, machine in (("arm64-v8a", "EM_AARCH64"), ("armeabi-v7a", "EM_ARM")):
        packed = libraries(apk, abi)
        assert {name: packed[name] for name in SKELETONS} == SKELETONS
        interface = ELFFile(io.BytesIO(packed[INTERFACE]))
        assert interface["e_machine"] == machine
        symbols = interface.get_section_by_name(".dynsym").iter_symbols()
        exported = [symbol.name for symbol in symbols if symbol["st_shndx"] != "SHN_UNDEF"]
        assert len(exported) == 20 and all(name.startswith("hexagon_nn_") for name in exported)
    plain = collection.build("benchmark_model", "--set", "abis=x86_64").path
    assert libraries(apk, "x86_64") == libraries(plain, "x86_64")


@pytest.mark.long
def test_the_manifest_lets_the_dsp_load_its_code(apk, warm_project):
    manifest = report(warm_project, apk)["manifest"]
    assert "extractNativeLibs(0x010104ea)=true" in manifest
    assert {"libadsprpc.so", "libcdsprpc.so"} < set(vendor_libraries(manifest))


@pytest.mark.long
@pytest.mark.parametrize(("abi", "target"), [("arm64-v8a", "android-arm64"), ("armeabi-v7a", "android-arm")])
@pytest.mark.parametrize("soc", [777, 1], ids=["known_chip", "other_chip"])
def test_the_delegate_hands_its_graph_to_the_interface(apk, warm_project, abi, target, soc):
    packed = libraries(apk, abi)
    warm_project.recipes(FASTRPC)
    files = {
        f"{DEVICE}/model": Network(UINT8).model,
        f"{DEVICE}/{INTERFACE}": packed[INTERFACE],
        f"{DEVICE}/libcdsprpc.so": warm_project.build("fastrpc", "--target", target).path.read_bytes(),
        "/sys/devices/soc0/soc_id": f"{soc}\n".encode(),
    }
    log = run_on_android(warm_project, packed, f"--graph={DEVICE}/model --use_hexagon=true", files)
    assert "Inference timings in us" in log
    if soc == 777:
        assert "loaded libcdsprpc.so" in log
        assert "completely executed by the delegate" in log
        assert re.search(r"stand-in: execute .*Supernode_8x8p32to8 .*DepthwiseSupernode_8x8p32to8", log)
    else:
        assert "Could not create Hexagon delegate" in log and "stand-in: execute" not in log
