"""Findings as the workflow commands that GitHub Actions shows as annotations."""

from collections.abc import Iterator

from unwind_model.findings import Finding
from unwind_server.cli.checking.places import Places

_COMMANDS = {"error": "error", "warning": "warning", "info": "notice", "hint": "notice"}
_MESSAGE_ESCAPES = {ord(one): f"%{ord(one):02X}" for one in "%\r\n"}
_PROPERTY_ESCAPES = {ord(one): f"%{ord(one):02X}" for one in "%\r\n:,"}


def annotations(findings: list[Finding], places: Places) -> Iterator[str]:
    """GitHub shows only the first few of a step, so the gravest come first."""
    for finding in sorted(findings, key=lambda one: (list(_COMMANDS).index(one.severity), not one.breaks)):
        path = places.in_repository(finding.path)
        properties = {"file": path, "line": finding.line, "endLine": finding.end_line}
        # The runner takes columns only within one line.
        if finding.line == finding.end_line:
            properties |= {"col": finding.column, "endColumn": finding.end_column}
        properties["title"] = f"Unwind ({finding.code})"
        listed = ",".join(f"{key}={str(one).translate(_PROPERTY_ESCAPES)}" for key, one in properties.items())
        # The job's log shows the message without its properties.
        lines = [f"{path}:{finding.line}: {finding.statement}"]
        lines += (f"{places.in_repository(one.path)}:{one.line}: {one.message}" for one in finding.related)
        message = "\n".join(lines).translate(_MESSAGE_ESCAPES)
        yield f"::{_COMMANDS[finding.severity]} {listed}::{message}"
