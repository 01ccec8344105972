"""Helpers that the tests share."""

import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from typer.testing import CliRunner

from tests.warm import warm_python
from unwind_analysis.catalog import Catalog
from unwind_analysis.project import Project
from unwind_server.cli.commands import app
from unwind_server.cli.errors import UsageError

ROOT = Path(__file__).parent.parent
ORACLES = ROOT / "tests" / "oracles"
SHOP = ROOT / "examples" / "shop"
UNWIND = str(Path(sys.executable).with_name("unwind"))

_BLOCK = re.compile(r"^```\w*? ?(\S+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@dataclass
class Case:
    """A heading of a fixture file. `tests/fixtures/README.md` gives the format."""

    title: str
    files: dict[str, str]
    expected: list[str]
    inserts: list[str]


def load_cases(folder="fixtures"):
    cases = []
    for path in sorted((ROOT / "tests" / folder).glob("[a-z]*.md")):
        for section in path.read_text().split("\n## ")[1:]:
            files = dict(_BLOCK.findall(section))
            expected = files.pop("expected").splitlines()
            inserts = files.pop("inserts", "").splitlines()
            for kit in ("kit.js", "kit.py"):
                if any(
                    "kit" in text and name.endswith(".py") == (kit == "kit.py")
                    for name, text in files.items()
                ):
                    files[kit] = (ORACLES / kit).read_text()
            cases.append(Case(f"{path.stem}: {section.splitlines()[0]}", files, expected, inserts))
    return cases


def write_files(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
        )
    return root


def analyse(root, files):
    return Project(write_files(root, files)).analyse()


def catalog_of(root):
    project = Project(root)
    return Catalog(project.analyse(), project.details)


def titles(analysis):
    return sorted(route.title for route in analysis.routing.routes)


def findings(analysis):
    return [(one.code, analysis.where(one.span)) for one in analysis.diagnostics]


def warm_unwind():
    packages = ("unwind_analysis.*", "unwind_server.cli.*", "unwind_server.lsp.*")
    return [*warm_python(*packages, "networkx", "sqlglot"), UNWIND]


def run_unwind(*arguments, **options):
    command = [UNWIND] if "env" in options else warm_unwind()
    return subprocess.run(
        [*command, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )


def invoke(*arguments):
    """Run a command without starting Python again. A refusal raises UsageError."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def in_process(*arguments):
    """Return a command's output or a refusal's message, and leave the garbage collector as it is."""
    with mock.patch("gc.disable"), mock.patch("gc.freeze"):
        try:
            return invoke(*arguments).output
        except UsageError as error:
            return f"refused: {error}"


def express_app(*lines):
    return "\n".join(['const express = require("express");', "const app = express();", *lines, ""])


def document(*operations, head=""):
    """Return an OpenAPI document with operations such as `get /a`."""
    paths = {}
    for operation in operations:
        method, path = operation.split()
        paths.setdefault(path, []).append(
            f"    {method}:\n      responses: {{default: {{description: x}}}}\n"
        )
    listed = "".join(f"  {path}:\n{''.join(methods)}" for path, methods in paths.items())
    return f"openapi: 3.1.0\ninfo: {{title: t, version: v}}\n{head}paths:\n{listed}"
