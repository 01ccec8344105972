"""The wheel, and an install from a git URL, work outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.support import ROOT, express_app, write_files
from unwind_play.kits.sources import SHIPPED, read_folder, shipped_names

WEB = "server/unwind_server/hub/web"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, timeout=600, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def frame(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_scans_and_serves(source, root, tmp_path):
    copy = tmp_path / "copy"
    for name in ("model", "analysis", "play", "server"):
        shutil.copytree(ROOT / name, copy / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", copy)
        (target,) = (copy / "dist").glob("*.whl")
    else:
        for command in (
            "init",
            "add .",
            "-c user.name=t -c user.email=t@t.test commit --no-gpg-sign -m copy",
        ):
            run("git", *command.split(), cwd=copy)
        target = f"git+{copy.as_uri()}"

    # The new environment borrows this one's libraries, so that nothing is downloaded. A folder that a `.pth`
    # file names has its own `.pth` files ignored, which keeps the editable install out.
    home = tmp_path / "venv"
    venv.create(home)
    (next(home.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    flags = ["--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed"]
    run(home / "bin/python", "-m", "pip", "install", *flags, target)
    shutil.rmtree(copy)
    assert str(home) in run(
        home / "bin/python", "-c", "import unwind_server as s; print(s.__file__)", cwd=root
    )

    write_files(root, {"app.js": express_app('app.get("/installed", f);')})
    assert "/installed" in run(home / "bin/unwind", "scan", cwd=root)
    (installed,) = home.glob("lib/*/site-packages/unwind_play/kits/shipped")
    for name in shipped_names():
        assert read_folder(installed / name).files == read_folder(SHIPPED / name).files
    (installed,) = home.glob("lib/*/site-packages/unwind_server/hub/web")
    for folder in ("templates", "styles"):
        assert sorted(os.listdir(installed / folder)) == sorted(os.listdir(ROOT / WEB / folder))
    session = frame(id=1, method="initialize", params={"capabilities": {}}) + frame(id=2, method="shutdown")
    assert "hoverProvider" in run(home / "bin/unwind", "lsp", cwd=root, input=session + frame(method="exit"))
