"""A user with a home and a project folder of their own, who runs commands in this process."""

import contextlib
import json
from functools import cache
from typing import NamedTuple
from unittest import mock

import typer
from typer.testing import CliRunner

from tests.support import write_files
from unwind_server.cli.commands import app
from unwind_server.cli.errors import UsageError


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@cache
def _command():
    """Typer would build it anew for each call, which takes longer than most commands."""
    return typer.main.get_command(app)


class Person:
    def __init__(self, home, api=None):
        self.home, self.api = home, api
        self.root = home / "project"
        self.root.mkdir(parents=True, exist_ok=True)
        self.credentials = home / "config" / "unwind" / "credentials.json"

    @property
    def top(self):
        return self.root / "docs" / "unwind"

    def runs(self, *arguments, input=None, **environment):
        environment["XDG_CONFIG_HOME"] = str(self.home / "config")
        with (
            contextlib.chdir(self.root),
            mock.patch("typer.testing._get_command", return_value=_command()),
            mock.patch("gc.disable"),
            mock.patch("gc.freeze"),
        ):
            result = CliRunner().invoke(app, list(map(str, arguments)), input=input, env=environment)
        if isinstance(result.exception, UsageError):
            return Outcome(2, result.stdout, f"{result.stderr}unwind: {result.exception}\n")
        if result.exception and not isinstance(result.exception, SystemExit):
            raise result.exception
        return Outcome(result.exit_code, result.stdout, result.stderr)

    def does(self, *arguments, **options):
        outcome = self.runs(*arguments, **options)
        assert outcome.code == 0, outcome
        return outcome.out

    def is_refused(self, *arguments, **options):
        outcome = self.runs(*arguments, **options)
        assert outcome.code == 2, outcome
        return outcome.err

    def writes(self, files):
        write_files(self.top, files)

    def pushes(self, files, *arguments):
        self.writes(files)
        return self.does("push", *arguments)

    def reads(self, path):
        return (self.top / path).read_text()

    def status(self):
        """Return the lists that are not empty, each with its paths."""
        status = json.loads(self.does("status", "--json"))
        lists = {key: part for key, part in status.items() if part and isinstance(part, list)}
        return {
            key: [one["path"] if "path" in one and isinstance(one, dict) else one for one in part]
            for key, part in lists.items()
        }

    def on_server(self, path):
        return self.api.get(f"{self.api.home}/files/{path}").text
