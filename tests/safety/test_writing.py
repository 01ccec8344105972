"""A full disk, a read-only folder or a kill costs no file, and running again finishes the work."""

import errno
import itertools
import json
import os
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest

from tests.support import document, express_app, in_process, warm_unwind, write_files
from tests.target_support import Rebuild
from unwind_analysis.workspace.writing import write_whole
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_text
from unwind_server.cli.streams import guard_streams

HAR = {"request": {"method": "GET", "url": "http://localhost/a"}, "response": {"status": 200}}
PROJECT = {
    "app.js": express_app(
        'app.get("/a", (req, res) => res.json({ q: req.query.q }));', 'app.post("/b", (q, r) => r.end());'
    ),
    "openapi.yaml": document() + "  /a: {$ref: part.yaml}\n",
    "part.yaml": "get:\n  responses: {'200': {description: mine}}\n",
    "traffic.har": json.dumps({"log": {"entries": [HAR]}}),
    "broken.json": '{"rationale": "mine',
}
GENERATE = "play generate --spec spec.json --kit ./kit --target target"
COMMANDS = [
    "spec -o broken.json --force",
    "openapi -o new.yaml",
    "review --verdict drop --node 'GET /a' --reason mine",
    "openapi --merge -o openapi.yaml",
    "check --fix",
    "check --write-baseline",
    "evidence add traffic.har",
    "report",
    GENERATE,
    "play eject --target target",
    "play kit new mine --extends ./kit",
]


class Killed(BaseException):
    pass


def files_in(root):
    return {one.relative_to(root).as_posix(): one.read_bytes() for one in root.rglob("*") if one.is_file()}


@contextmanager
def failing(name, number, error):
    """Make one of the system's calls fail from its given use on."""
    real, uses = getattr(os, name), itertools.count()

    def call(*arguments):
        if next(uses) >= number:
            raise error
        return real(*arguments)

    with mock.patch.object(os, name, call):
        yield


@contextmanager
def killed_at(number):
    """As after a kill, nothing is tidied up."""
    with failing("replace", number, Killed), mock.patch("shutil.rmtree"), pytest.raises(Killed):
        yield


@pytest.fixture
def project(root, monkeypatch, own_home):
    rebuild = Rebuild(write_files(root, PROJECT | {"unwind.toml": 'ignore = ["target", "kit", "spec.json"]'}))
    rebuild.specify(("endpoint:a.js:GET /a", "/a"), ("endpoint:b.js:GET /b", "/b"))
    rebuild.generate()
    rebuild.fill(rebuild.holes()[0][0], "return 'mine'")
    rebuild.specify(("endpoint:a.js:GET /a", "/a/moved"), ("endpoint:c.js:GET /c", "/c"))
    monkeypatch.chdir(root)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    return root


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_and_then_a_kill_end_as_one_good_run_does(project, tmp_path, monkeypatch, command):
    before, twin = files_in(project), shutil.copytree(project, tmp_path / "twin" / project.name)
    with failing("fsync", 0, OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))):
        said = in_process(*shlex.split(command))
    assert said.startswith("refused: ") and said.endswith("No space left on device")
    assert files_in(project) == before

    monkeypatch.chdir(twin)
    with mock.patch.object(os, "replace", wraps=os.replace) as replace:
        in_process(*shlex.split(command))
    monkeypatch.chdir(project)
    with killed_at(replace.call_count // 2):
        in_process(*shlex.split(command))
    in_process(*shlex.split(command))
    after = files_in(project)
    # The unreadable Spec is copied again by the second run.
    after.pop("broken.json.2.bak", None)
    assert after == files_in(twin) != before


@pytest.mark.parametrize("command", ["openapi --merge -o openapi.yaml", "report"])
def test_files_that_belong_together_change_only_if_there_is_room_for_all(project, command):
    before = files_in(project)
    with failing("fsync", 1, OSError(errno.ENOSPC, "full")):
        assert in_process(*shlex.split(command)).endswith("cannot be written: full")
    assert files_in(project) == before


def test_a_read_only_folder_or_file_is_named_and_left_alone(root):
    file = write_files(root, {"a": "mine"}) / "a"
    refusal = OSError(errno.EROFS, "Read-only file system")
    with failing("mkdir", 0, refusal), pytest.raises(ValueError, match="written: Read-only file system"):
        write_whole(file, "new")
    with mock.patch("os.access", return_value=False), pytest.raises(ValueError, match="it is read-only"):
        write_whole(file, "new")
    assert files_in(root) == {"a": b"mine"}


def test_only_abandoned_drafts_are_swept(root):
    write_files(root, {".unwind-aaaaaaaa/a": "", ".unwind-bbbbbbbb/b": ""})
    for name in (".unwind-oldempty", ".unwind-newempty"):
        (root / name).mkdir()
    os.utime(root / ".unwind-oldempty", (0, 0))
    write_whole(root / "a", "new")
    assert sorted(os.listdir(root)) == [".unwind-bbbbbbbb", ".unwind-newempty", "a"]


def test_a_link_is_written_through_unless_it_leads_in_a_circle(root):
    (write_files(root, {"a": "old"}) / "link").symlink_to("a")
    (root / "circle").symlink_to("circle")
    write_whole(root / "link", "new")
    assert (root / "a").read_text() == "new"
    with pytest.raises(ValueError, match="symbolic links"):
        write_whole(root / "circle", "new")


def test_the_report_follows_no_link_out_of_the_project(root, tmp_path):
    (write_files(root, PROJECT) / "docs").symlink_to(write_files(tmp_path / "outside", {"a": ""}))
    assert "leads out of" in in_process("report", root)
    assert os.listdir(tmp_path / "outside") == ["a"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("command", ["scan", "spec"])
def test_a_full_stdout_is_an_error(root, command):
    with open("/dev/full", "w") as full:
        call = [*warm_unwind(), command, write_files(root, PROJECT)]
        done = subprocess.run(call, stdout=full, stderr=subprocess.PIPE, text=True, timeout=120)
    assert done.stderr == "unwind: standard output cannot be written: No space left on device\n"
    assert done.returncode == 2


@pytest.mark.parametrize(("command", "code"), [("scan", 0), ("check", 1)])
def test_a_reader_that_leaves_does_not_change_the_exit_code(root, command, code):
    reader, writer = os.pipe()
    os.close(reader)
    call = [*warm_unwind(), command, write_files(root, PROJECT)]
    done = subprocess.run(call, stdout=writer, stderr=subprocess.PIPE, timeout=120)
    os.close(writer)
    assert (done.returncode, done.stderr) == (code, b"")


def test_a_closed_stdout_is_an_error_and_a_closed_stderr_is_not(monkeypatch):
    monkeypatch.setattr("sys.stdout", None)
    monkeypatch.setattr("sys.stderr", None)
    guard_streams()
    note("to nobody")
    with pytest.raises(UsageError, match="standard output cannot be written: it is closed"):
        print_text("result")
