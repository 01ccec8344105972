"""Findings as a SARIF 2.1.0 log, with all that GitHub's code scanning asks for."""

import hashlib
import json
import re
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from unwind_model.codes import Code, codes
from unwind_model.findings import Finding, RelatedPlace
from unwind_server.cli.checking.places import Places

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"error": "error", "warning": "warning", "info": "note", "hint": "note"}
_LINK_TO_PAGE = re.compile(r"\[([^]]*)\]\([\w-]+\.md\)")


def sarif_log(findings: list[Finding], places: Places) -> dict[str, Any]:
    names, seen = list(codes()), Counter[str]()
    results = []
    for finding in findings:
        identity = json.dumps([finding.code, finding.subject, places.in_repository(finding.path)])
        seen[identity] += 1
        fingerprint = f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}:{seen[identity]}"
        results.append(
            {
                "ruleId": finding.code,
                "ruleIndex": names.index(finding.code),
                "level": _LEVELS[finding.severity],
                "message": {"text": _message(finding)},
                "locations": [_location(finding, places)],
                "relatedLocations": [
                    {"id": number, **_location(one, places), "message": {"text": _plain(one.message)}}
                    for number, one in enumerate(finding.related, 1)
                ],
                # GitHub's upload adds `primaryLocationLineHash`, and warns of any that it did not compute.
                "partialFingerprints": {"unwindSubject/v1": fingerprint},
                "properties": {"subject": finding.subject}
                | ({} if finding.breaks is None else {"breaks": finding.breaks}),
            }
        )
    driver = {"name": "Unwind", "version": version("unwind-lsp"), "rules": list(map(_rule, codes().values()))}
    run = {"tool": {"driver": driver}, "columnKind": "utf16CodeUnits", "results": results}
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(code: Code) -> dict[str, Any]:
    page = _LINK_TO_PAGE.sub(r"\1", code.text)
    return {
        "id": code.name,
        "name": code.name.title().replace("-", ""),
        "shortDescription": {"text": code.summary},
        "fullDescription": {"text": f"{code.summary} Level: {code.traits['Level']}."},
        "help": {"text": page, "markdown": page},
        "defaultConfiguration": {"level": _LEVELS.get(code.traits["Level"], "warning")},
    }


def _message(finding: Finding) -> str:
    """GitHub shows a related location only if the message links to it."""
    links = (
        "[{}]({})".format(re.sub(r"[\\\[\]]", r"\\\g<0>", _plain(one.message)), number)
        for number, one in enumerate(finding.related, 1)
    )
    return "\n".join([_plain(finding.statement), *links])


def _plain(text: str) -> str:
    """Keep a project's text from being read as a placeholder or as a link."""
    return text.replace("{", "{{").replace("}", "}}").replace("](", "] (")


def _location(place: Finding | RelatedPlace, places: Places) -> dict[str, Any]:
    path = places.in_repository(place.path)
    uri = Path(path).as_uri() if Path(path).is_absolute() else quote(path, errors="surrogateescape")
    region = {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    }
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
