"""Opening a workspace runs none of it, reads no source beyond it, writes nothing and connects nowhere."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.lsp import editor as editing
from tests.support import UNWIND, document, express_app, warm_unwind, write_files
from tests.target_support import Rebuild

AUDITED = str(Path(__file__).with_name("audited.py"))
SHADOWED = ("sitecustomize", "usercustomize", "typer", "yaml", "json", "unwind_server", "conftest", "setup")
LEAK = 'module.exports = require("express").Router().get("/leaked", f);'


class Trap:
    """A workspace in which all that could run leaves a mark, and all that could lead out does."""

    def __init__(self, base, port):
        self.root, self.outside, self.mark = base / "project", base / "outside", base / "ran"
        self.log = base / "audit.log"
        self.python = f"open({str(self.mark)!r}, 'w')\n"
        self.script = (
            write_files(base, {"project/run.sh": f"#!/bin/sh\ntouch {self.mark}\n"}) / "project/run.sh"
        )
        self.script.chmod(0o755)
        self._write_sources(f"http://127.0.0.1:{port}")
        self._write_target()
        self._commit()
        self._add_special_files()
        self.before = self._stamps()

    def command(self, *python):
        self.log.write_text("")
        return [*python, AUDITED, str(self.log)]

    def assert_untouched(self, programs=()):
        seen = {}
        for kind, subject in map(json.loads, self.log.read_text().splitlines()):
            seen.setdefault(kind, set()).add(subject)

        def within(kind, folder):
            return {one for one in seen.get(kind, ()) if Path(one).is_relative_to(folder)}

        assert str(self.root / "package.json") in seen["read"]
        assert not within("read", self.outside) | within("write", self.outside)
        assert not within("write", self.root) | within("run", self.root)
        assert (seen.get("start", set()), seen.get("connect")) == (set(programs), None)
        assert not self.mark.exists()
        assert self._stamps() == self.before

    def _write_sources(self, address):
        outside = {
            "r.js": LEAK,
            "r.py": "",
            "r.rb": "",
            "lib/go.mod": "module lib",
            "lib/a.go": "package lib",
        }
        write_files(self.outside, outside | {"part.yaml": "get: {}", "tsconfig.json": "{}", "pom.xml": ""})
        imports = (
            "../outside/r.js",
            f"{self.outside}/r.js",
            "@out/r",
            "./link",
            "./folder/r",
            "./pipe",
            "out",
        )
        references = ("../outside/part.yaml", f"{self.outside}/part.yaml", "link.yaml", f"{address}/a.yaml")
        files = {
            "app.js": express_app(
                f'require("fs").writeFileSync("{self.mark}", "");',
                'app.get("/own", (req, res) => res.json(require("fs").readFileSync("../outside/r.js")));',
                *(f'app.use(require("{one}"));' for one in imports),
                'for (const one of require("fs").readdirSync("../outside")) app.use(require(one));',
            ),
            "package.json": json.dumps(
                {
                    "scripts": {"start": "./run.sh && node app.js", "prepare": "./run.sh"},
                    "dependencies": {"express": "4", "out": "file:../outside"},
                    "workspaces": ["../outside"],
                }
            ),
            "tsconfig.json": json.dumps(
                {
                    "extends": "../outside/tsconfig.json",
                    "compilerOptions": {"paths": {"@out/*": ["../outside/*"]}},
                }
            ),
            "main.py": f"{self.python}import sys, fastapi\nsys.path.append('../outside')\nimport r\n"
            "app = fastapi.FastAPI()\napp.include_router(r.router)\nexec(open('../outside/r.py').read())\n",
            "go.mod": "module own\ngo 1.22\nrequire lib v0.0.0\nreplace lib => ../outside/lib\n",
            "main.go": 'package main\nimport ("lib"; "net/http")\n'
            "func main() { lib.Add(http.NewServeMux()) }\n",
            "Gemfile": f'gem "rails"\nsystem "{self.script}"\n',
            "config/routes.rb": 'require_relative "../../outside/r"\n'
            'Rails.application.routes.draw do\n  `./run.sh`\n  draw "../../../outside/r"\nend\n',
            "openapi.yaml": document("get /own")
            + "".join(f"  /r{number}: {{$ref: '{one}'}}\n" for number, one in enumerate(references)),
            "tagged.yaml": f"openapi: 3.1.0\npaths: !!python/object/apply:os.system ['{self.script}']\n",
            "unwind.toml": 'entry-points = ["main.py", "app.js"]\n[settings]\nfillCommand = "./run.sh"\n',
            ".vscode/settings.json": json.dumps({"unwind.fillCommand": [str(self.script)]}),
            ".gitattributes": "* filter=trap diff=trap\n",
        }
        write_files(self.root, files | {f"{name}.py": self.python for name in SHADOWED})

    def _write_target(self):
        rebuild = Rebuild(self.root)
        rebuild.specify(("endpoint:app.js:GET /own", "/own"))
        rebuild.generate()
        write_files(rebuild.kit, {"recipes/code/recipe.py": self.python})

    def _commit(self):
        git = ["git", "-C", self.root, "-c", "user.name=t", "-c", "user.email=t@example.com"]
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"]):
            subprocess.run([*git, *arguments], check=True)
        sections = {
            "core": ("fsmonitor", "pager", "editor", "sshCommand", "askPass"),
            'filter "trap"': ("clean", "smudge", "process"),
            'diff "trap"': ("textconv", "command"),
            "pager": ("ls-tree", "cat-file", "rev-parse", "config"),
        }
        with (self.root / ".git/config").open("a") as config:
            for section, keys in sections.items():
                config.write(f"[{section}]\n" + "".join(f"{key} = {self.script}\n" for key in keys))
        (self.root / ".git/hooks").mkdir(exist_ok=True)
        for hook in ("post-checkout", "post-index-change", "reference-transaction", "pre-auto-gc"):
            (self.root / ".git/hooks" / hook).symlink_to(self.script)
        with (self.root / "app.js").open("a") as source:
            source.write('app.get("/new", f);\n')

    def _add_special_files(self):
        links = {"link.js": "r.js", "link.yaml": "part.yaml", "folder": ".", ".gitignore": "r.py"}
        links |= {"docs/unwind/spec.json": "tsconfig.json", "docs/unwind/evidence/a.json": "tsconfig.json"}
        for name, target in links.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).symlink_to(self.outside / target)
        for name in ("pipe.js", "swagger.json", "config/.gitignore", "docs/unwind/evidence/b.json"):
            os.mkfifo(self.root / name)

    def _stamps(self):
        return {one: one.lstat().st_ctime_ns for one in (self.root, *self.root.rglob("*"))}


@pytest.fixture(scope="module")
def trap(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield Trap(tmp_path_factory.mktemp("trap").resolve(), listener.getsockname()[1])


@pytest.mark.parametrize("command", ["spec", "check", "diff HEAD"])
def test_a_command_only_reads_the_workspace(trap, command):
    call = [*trap.command(*warm_unwind()[:-1]), *command.split()]
    done = subprocess.run(call, cwd=trap.root, capture_output=True, text=True, timeout=120)
    assert done.returncode < 2, done.stderr
    assert "/new" in done.stdout and "leaked" not in done.stdout
    trap.assert_untouched(["git"] if command == "diff HEAD" else [])


def test_the_working_folder_shadows_no_module(trap):
    done = subprocess.run([UNWIND, "--version"], cwd=trap.root, capture_output=True, timeout=120)
    assert done.stdout.startswith(b"unwind ") and not trap.mark.exists()


async def test_the_language_server_only_reads_the_workspace(trap, monkeypatch, own_home):
    monkeypatch.chdir(trap.root)
    monkeypatch.setattr(editing, "warm_unwind", lambda: trap.command(*warm_unwind()[:-1]))
    editor = editing.Editor(trap.root, "utf-8")
    await editor.start()
    try:
        for name in ("app.js", "main.py", "openapi.yaml"):
            editor.open(name)
        await editor.settle()
        assert "GET /own" in await editor.hover("app.js", "/own")
        rebuilt = await editor.client.protocol.send_request_async("unwind/list", {"name": "rebuild"})
        assert rebuilt and not await editor.symbols("leaked")
    finally:
        await editor.stop()
    trap.assert_untouched()


async def test_the_mcp_server_only_reads_the_workspace(trap):
    program, *arguments = trap.command(sys.executable)
    server = StdioServerParameters(command=program, args=[*arguments, "mcp"], cwd=trap.root)
    async with Client(server, read_timeout_seconds=120) as client:
        assert not (await client.call_tool("get_overview", {})).is_error
        listed = (await client.call_tool("list_endpoints", {})).content[0].text
    assert "/own" in listed and "leaked" not in listed
    trap.assert_untouched()
