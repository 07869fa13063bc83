"""`pkgeval release`: what the folder holds, what is refused, and where secrets don't go."""

import base64
import getpass
import hashlib
import json
import os
import pty
import subprocess
import zipfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from elftools.elf.elffile import ELFFile
from release_fixtures import (
    LIBRARY,
    PROVENANCE,
    SBOM,
    SYMBOLS,
    Keystore,
    Publisher,
    public_debug_key,
    run_tools,
    write_app,
)

from driver import CHECKOUT, PKGEVAL, descendants, finish


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_the_folder_has_every_file_and_its_checksum(released):
    assert released.stdout == f"{released.folder}\n"
    assert os.listdir(released.folder.parent) == ["1.2"]
    names = sorted(str(p.relative_to(released.folder)) for p in released.folder.rglob("*") if p.is_file())
    assert names == ["SHA256SUMS", "app.apk", PROVENANCE, SBOM, SYMBOLS]
    checked = subprocess.check_output(
        ["sha256sum", "--strict", "-c", "SHA256SUMS"], cwd=released.folder, text=True
    )
    assert [line.rpartition(":")[0] for line in checked.splitlines()] == names[1:]


def test_the_apk_is_signed_aligned_and_not_debuggable(publisher, released):
    script = '(apksigner verify -v --print-certs "$files/apk"; aapt2 dump badging "$files/apk") > "$out"'
    said = run_tools(publisher.project, script, apk=released.apk).read_text()
    for scheme in ("(JAR signing)", "(APK Signature Scheme v2)", "(APK Signature Scheme v3)"):
        assert f"{scheme}: true" in said
    assert publisher.keystore.fingerprint in said and publisher.keystore.fingerprint in released.stderr
    assert "name='com.example.app'" in said and "debuggable" not in said
    with zipfile.ZipFile(released.apk) as apk, open(released.folder / SYMBOLS, "rb") as unstripped:
        assert released.apk.read_bytes().index(apk.read(LIBRARY)) % 16384 == 0
        assert released.apk.read_bytes().index(apk.read("assets/m.tflite")) % 4 == 0
        packed, symbols = ELFFile(apk.open(LIBRARY)), ELFFile(unstripped)
        assert symbols.has_section(".symtab") and not packed.has_section(".symtab")
        assert len({elf.get_section_by_name(".note.gnu.build-id").data() for elf in (packed, symbols)}) == 1


def test_the_sbom_passes_the_schema_and_lists_the_inputs_that_are_used(publisher, released):
    text = (released.folder / SBOM).read_text()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    app, listed = (
        json.loads(text)["metadata"]["component"],
        {c["name"]: c for c in json.loads(text)["components"]},
    )
    assert (app["name"], app["version"], app["hashes"][0]["content"]) == ("app", "1.2", sha256(released.apk))
    assert listed.keys() >= {"words", "notes", "llvm", "jdk", "musl"}
    assert not listed.keys() & {"unused", "tensorflow"}
    assert (listed["words"]["version"], listed["words"]["licenses"]) == (
        "2.0",
        [{"expression": "MIT OR Zlib"}],
    )
    assert listed["words"]["hashes"][0]["content"] == sha256(publisher.project.root / "vendor/words.zip")
    locked = json.loads((CHECKOUT / "flake-like.lock").read_text())["inputs"]["jdk"]
    assert listed["jdk"]["version"] == locked["version"]
    assert {file["hashes"][0]["content"] for file in listed["jdk"]["components"]} == set(
        locked["files"].values()
    )
    assert [name for name, each in listed.items() if not each.keys() >= {"version", "licenses"}] == ["notes"]
    assert "no licence for notes" in released.stderr


def test_the_provenance_is_a_signed_slsa_statement_with_nothing_of_the_host(publisher, released):
    envelope = json.loads((released.folder / PROVENANCE).read_text())
    payload, (signature,) = base64.b64decode(envelope["payload"]), envelope["signatures"]
    key = ed25519.Ed25519PublicKey.from_public_bytes(base64.b64decode(publisher.public.rpartition(":")[2]))
    key.verify(
        base64.b64decode(signature["sig"]),
        b"DSSEv1 28 application/vnd.in-toto+json %d %s" % (len(payload), payload),
    )
    statement = json.loads(payload)
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["predicateType"] == "https://slsa.dev/provenance/v1"
    subjects = {subject["name"]: subject["digest"]["sha256"] for subject in statement["subject"]}
    assert subjects == {name: sha256(released.folder / name) for name in ("app.apk", SYMBOLS, SBOM)}
    assert statement["predicate"]["buildDefinition"]["externalParameters"] == {
        "name": "app",
        "platform": "linux-x86_64",
        "options": {"answer": "42", "models": "./models/m.tflite"},
    }
    written = payload + b"".join((released.folder / name).read_bytes() for name in (SBOM, SYMBOLS, "app.apk"))
    for private in (publisher.project.root.parent, publisher.project.store, CHECKOUT):
        assert os.fsencode(private) not in written
    assert f'"{getpass.getuser()}"'.encode() not in written


def test_a_copy_of_the_project_releases_the_same_bytes(publisher, released, warm_project, tmp_path):
    (out := tmp_path / "empty").mkdir()
    flags = ("--set", "models=models/m.tflite", "--set", "answer=42", "--json")
    said = finish(publisher.start(out, *flags, project=write_app(warm_project), env={"TZ": "Asia/Tokyo"}))
    assert (out / "SHA256SUMS").read_text() == (released.folder / "SHA256SUMS").read_text()
    assert json.loads(said.stdout)["certificate"] == publisher.keystore.fingerprint


def test_secrets_reach_no_process_store_log_or_cache(warm_project, tmp_path):
    publisher = Publisher(write_app(warm_project), tmp_path)
    began = publisher.key.stat().st_mtime
    secrets = [
        publisher.keystore.password.encode(),
        publisher.keystore.path.read_bytes()[-200:],
        publisher.keystore.key.private_numbers().p.to_bytes(128),
        publisher.key.read_bytes().strip()[-40:],
    ]
    process, seen = publisher.start(tmp_path / "dist"), set()
    while process.poll() is None:
        children = list(descendants(process.pid))
        # Its own environment has the password only until the command starts, which is before any child does.
        for pid in [*children, process.pid] if children else []:
            with suppress(OSError):
                seen.update(Path(f"/proc/{pid}/{name}").read_bytes() for name in ("cmdline", "environ"))
        for path in (warm_project.store / "tmp").glob("*/*") if children else []:
            with suppress(OSError):
                if path.is_file() and path.stat().st_size < 10_000:
                    seen.add(path.read_bytes())
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.02)
    said = finish(process)
    assert any(b"--ks-key-alias=upload" in text for text in seen)

    # A cache gets only what is in the store, and pushing the app would send whole toolchains.
    warm_project.recipes('@recipe\ndef note(ctx):\n    return text("pushed", "note")')
    warm_project.build("note")
    warm_project.run("push", "note", "--cache", (tmp_path / "cache").as_uri(), "--key", publisher.key)
    for top in (warm_project.store, tmp_path / "cache", tmp_path / "dist"):
        for path in (Path(folder, name) for folder, _, names in os.walk(top) for name in names):
            with suppress(FileNotFoundError):  # the store is shared
                if not path.is_symlink() and path.is_file() and path.stat().st_mtime >= began:
                    seen.add(path.read_bytes())
    seen.add((said.stdout + said.stderr).encode())
    assert [secret for secret in secrets for text in seen if secret in text] == []


def test_a_secret_among_the_sources_is_refused_before_it_is_stored(publisher, warm_project, tmp_path):
    keystore = Keystore(write_app(warm_project).root / "own/app.p12")
    said = finish(publisher.start(tmp_path / "dist", keystore=keystore, project=warm_project), 2)
    assert f"the secret {keystore.path} is among the build's sources" in said.stderr
    assert not list(warm_project.store.glob(f"*/*/*{sha256(keystore.path)[2:]}"))


@pytest.mark.parametrize(
    ("flags", "env", "message"),
    [
        ((), {"PKGEVAL_KEYSTORE_PASSWORD": "wrong"}, "wrong password for the keystore"),
        ((), {"PKGEVAL_KEYSTORE_PASSWORD": None}, "set PKGEVAL_KEYSTORE_PASSWORD"),
        (("--alias=--other",), {}, "no key with the alias '--other'\nhint: its keys: upload"),
        (("--keystore", "Main.java"), {}, "is not a PKCS#12 or JKS keystore"),
        (("--keystore", "absent.p12"), {}, "absent.p12 is not a readable file"),
        (("--key", "absent.key"), {}, "absent.key"),
        (("--out", "own"), {}, "own already exists"),
        (("--out", "Main.java/dist"), {}, "Main.java is not a writable folder"),
        (("--override-input", "notes=own"), {}, "takes no --override-input"),
        (("--set", "models=../app.p12"), {}, "which is outside the project"),
    ],
)
def test_a_wrong_call_is_refused_before_the_target_is_looked_at(publisher, tmp_path, flags, env, message):
    said = finish(publisher.start(tmp_path / "dist", *flags, name="no_such_target", env=env), 2)
    assert message in said.stderr
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    ("key", "subject", "message"),
    [
        (public_debug_key(), "CN=Another name", "is pkgeval's public debug key"),
        (None, "CN=Android Debug,O=Android,C=US", "is Android's debug key"),
    ],
)
def test_debug_keys_are_refused(publisher, tmp_path, key, subject, message):
    keystore = Keystore(tmp_path / "debug.p12", key, subject)
    assert message in finish(publisher.start(tmp_path / "dist", keystore=keystore), 2).stderr
    assert not (tmp_path / "dist").exists()


def test_only_an_app_from_a_locked_project_is_released(publisher, warm_project, tmp_path):
    assert "'answer' is not an app" in finish(publisher.start(tmp_path / "dist", name="answer"), 2).stderr
    (write_app(warm_project).root / "flake-like.lock").unlink()
    assert "is not in the lock" in finish(publisher.start(tmp_path / "dist", project=warm_project), 2).stderr
    assert not (tmp_path / "dist").exists() and not (warm_project.root / "flake-like.lock").exists()


def test_an_apk_that_is_misaligned_after_signing_is_not_released(publisher, released, warm_project, tmp_path):
    with zipfile.ZipFile(released.apk) as good, zipfile.ZipFile(warm_project.root / "in.apk", "w") as bad:
        for name in ("AndroidManifest.xml", LIBRARY):
            bad.writestr(name, good.read(name))
    warm_project.recipes("""
        @recipe
        def app(ctx):
            return android.Apk(signed=file("in.apk"), unsigned_release=file("in.apk"), symbols=tree({}))
    """)
    said = finish(publisher.start(tmp_path / "dist", project=warm_project), 1)
    assert f"'{LIBRARY}' is not aligned to 16384 bytes" in said.stderr
    assert os.listdir(tmp_path) == ["warm"]


def test_an_ec_key_with_an_issuer_and_a_typed_password(publisher, tmp_path):
    keystore = Keystore(tmp_path / "ec.p12", ec.generate_private_key(ec.SECP256R1()), issuer="CN=Authority")
    ours, terminal = pty.openpty()
    process = subprocess.Popen(
        [
            PKGEVAL,
            "release",
            "app",
            "--keystore",
            keystore.path,
            "--alias=upload",
            "--key",
            publisher.key,
            "--out=../ec",
        ],
        cwd=publisher.project.root,
        stdin=terminal,
        stderr=subprocess.PIPE,
        start_new_session=True,
        text=True,
    )
    assert process.stderr.read(len("Password for")) == "Password for"
    os.write(ours, f"{keystore.password}\n".encode())
    finish(process)
    os.close(ours)
    os.close(terminal)
    said = json.loads(publisher.project.run("verify", "../ec/app.apk", "--json").stdout)
    assert (said["certificate"], len(said["issuers"])) == (keystore.fingerprint, 1)


def test_a_jks_keystore_whose_key_has_its_own_password(publisher, tmp_path):
    script = """
        keytool -genkeypair -storetype JKS -keystore "$out" -alias upload -keyalg RSA -dname CN=Old \
            -storepass pässwörd -keypass another
    """
    keystore = SimpleNamespace(path=run_tools(publisher.project, script), password="pässwörd\r\n")
    said = finish(publisher.start(tmp_path / "dist", keystore=keystore), 2)
    assert "wrong password for the key 'upload'" in said.stderr and "PKGEVAL_KEY_PASSWORD" in said.stderr
    finish(publisher.start(tmp_path / "dist", keystore=keystore, env={"PKGEVAL_KEY_PASSWORD": "another"}))
    assert (tmp_path / "dist/app.apk").exists()


@pytest.mark.long
def test_the_benchmark_app_is_released_and_verified(publisher, collection, tmp_path):
    finish(publisher.start(tmp_path / "dist", name="benchmark_model", project=collection))
    said = collection.run("verify", tmp_path / "dist/benchmark_model.apk", "--trust", publisher.public)
    assert publisher.keystore.fingerprint in said.stdout
    assert (tmp_path / "dist/symbols/arm64-v8a/libtensorflowlite_benchmark.so").exists()
    text = (tmp_path / "dist/benchmark_model.sbom.cdx.json").read_text()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    listed = {component["name"]: component for component in json.loads(text)["components"]}
    assert listed["tensorflow"]["version"].startswith("2.14.1")
    assert all(component.keys() >= {"version", "licenses", "hashes"} for component in listed.values())
