"""save and load: atomic, streamed, and private where they must be."""

import os
import signal
import stat
import subprocess
import sys
import tempfile
import threading
import tracemalloc

import pytest

import cyclotome as cy
from support import toy_keys

CTX, SK = toy_keys("bgv", 65537, 1)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("form", [str, os.fsencode, lambda path: path])
@pytest.mark.parametrize("name", ["ctx", "mön key 鍵.bin", "x" * 255])
def test_a_file_holds_what_dumps_gives(tmp_path, form, name):
    cy.save(CTX, form(tmp_path / name))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [cy.dumps(CTX)]
    assert cy.load(form(tmp_path / name), allow_insecure=True).fingerprint == CTX.fingerprint


def test_a_secret_key_is_private_and_other_files_keep_their_mode(tmp_path):
    plain, path = tmp_path / "plain", tmp_path / "file"
    plain.touch()
    cy.save(CTX, path)
    assert mode(path) == mode(plain)
    path.chmod(0o664)
    cy.save(CTX.params, path)
    assert mode(path) == 0o664
    cy.save(SK, path)
    assert mode(path) == 0o600


def test_a_secret_key_is_replaced_only_on_request(tmp_path):
    _, other = toy_keys("bfv", 65537, 1)
    cy.save(SK, path := tmp_path / "key")
    cy.save(cy.load(path), path)
    (link := tmp_path / "link").symlink_to(path)
    for obj in (other, CTX, CTX.params, CTX.encrypt([1])):
        for name in (path, link):
            with pytest.raises(FileExistsError, match="overwrite=True"):
                cy.save(obj, name)
    assert path.read_bytes() == cy.dumps(SK)
    assert sorted(tmp_path.iterdir()) == [path, link]
    cy.save(other, path, overwrite=True)
    assert path.read_bytes() == cy.dumps(other)


def test_a_damaged_secret_key_is_kept_too(tmp_path):
    (path := tmp_path / "key").write_bytes(cy.dumps(SK)[:40])
    with pytest.raises(FileExistsError):
        cy.save(CTX, path)


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_read_only_file_is_never_replaced(tmp_path, overwrite):
    (path := tmp_path / "notes").write_text("keep")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        cy.save(CTX, path, overwrite=overwrite)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["keep"]


def test_a_link_stays_a_link_and_a_pipe_a_pipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.symlink("target", "link")
    cy.save(CTX.params, "link")
    assert (os.readlink("link"), cy.load("target", allow_insecure=True)) == ("target", CTX.params)
    os.mkfifo("pipe")
    writer = threading.Thread(target=cy.save, args=(CTX, "pipe"))
    writer.start()
    assert cy.load("pipe", allow_insecure=True).fingerprint == CTX.fingerprint
    writer.join()
    assert stat.S_ISFIFO(os.stat("pipe").st_mode)


def test_an_open_file_with_no_name_is_written_directly(tmp_path):
    with tempfile.TemporaryFile(dir=tmp_path) as file:
        cy.save(SK, f"/dev/fd/{file.fileno()}")
        assert os.pread(file.fileno(), 10**6, 0) == cy.dumps(SK)
    assert not list(tmp_path.iterdir())


def test_errors_name_the_path_and_leave_nothing(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing/ctx"):
        cy.save(CTX, tmp_path / "missing" / "ctx")
    with pytest.raises(IsADirectoryError):
        cy.save(CTX, tmp_path)
    with pytest.raises(FileNotFoundError):
        cy.save(SK, "")
    with pytest.raises(TypeError):
        cy.load(0)
    assert not list(tmp_path.iterdir())
    (tmp_path / "notes.txt").write_text("no key")
    with pytest.raises(cy.FormatError, match=r"notes\.txt"):
        cy.load(tmp_path / "notes.txt")


@pytest.mark.parametrize(
    ("action", "code"), [("SIG_IGN", 1), ("SIG_DFL", -signal.SIGXFSZ)], ids=["full disk", "kill"]
)
def test_a_save_that_is_stopped_leaves_the_old_file_whole(tmp_path, action, code):
    path = tmp_path / "ctx"
    cy.save(CTX.params, path)
    program = f"""
import resource, signal, sys, cyclotome as cy
ctx, _ = cy.keygen(cy.Params.bfv(65537, 1, n=128, security=None))
signal.signal(signal.SIGXFSZ, signal.{action})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))
cy.save(ctx, sys.argv[1])
"""
    result = subprocess.run([sys.executable, "-c", program, path], capture_output=True, check=False)
    assert result.returncode == code
    assert cy.load(path, allow_insecure=True) == CTX.params
    if code == 1:
        assert b"File too large" in result.stderr
        assert list(tmp_path.iterdir()) == [path]


def test_a_large_context_is_streamed(tmp_path):
    ctx, sk = cy.keygen(cy.Params.bgv(65537, 2))
    path = tmp_path / "ctx"
    tracemalloc.start()
    cy.save(ctx, path)
    again = cy.load(path, allow_insecure=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 10
    assert sk.decrypt(again.encrypt([1, 2, 3]).sum()) == 6
