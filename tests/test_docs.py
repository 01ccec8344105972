"""The docs agree with the code. `make docs` runs this file as a script, to write the generated tables."""

import json
import re
import textwrap

import pytest

from tests.support import ROOT
from unwind_analysis import limits
from unwind_analysis.detail.model import models_of
from unwind_analysis.frameworks import all_frameworks
from unwind_analysis.languages import LANGUAGES
from unwind_analysis.opaque.signs import SIGNS
from unwind_model.codes import codes
from unwind_server.lsp.settings import Settings

ROLES = {
    "exchanges": "Requests and responses",
    "guards": "Guards",
    "validators": "Validators and serializers",
    "typings": "Types",
    "orms": "ORMs",
    "effects": "Effects in flows",
}
LIMITS = {
    "MAX_SOURCE_BYTES": ("Bytes in a source file", "The file is skipped, with a report"),
    "MAX_DATA_BYTES": ("Bytes in a document, a manifest or a schema", "The file is skipped, with a report"),
    "MAX_SYNTAX_DEPTH": (
        "Nesting of code",
        "The deeper part is not known, with a report if start-up runs it",
    ),
    "MAX_DOCUMENT_DEPTH": ("Nesting of an OpenAPI document", "`invalid-document`"),
    "MAX_ALIASED_NODES": ("Nodes that a YAML file's aliases stand for", "`invalid-document`"),
    "BOOT_STEPS": ("Steps in a start-up", "It is cut short, with a report"),
    "WIRING_STEPS": (
        "Steps in a module, or in a function that adds routes",
        "It is cut short, with a report",
    ),
    "CALL_STEPS": ("Steps in any other call at start-up", "Its result is not known"),
    "REQUEST_STEPS": ("Steps in a handler or a middleware, for its payloads", "The rest is not known"),
    "FLOW_STEPS": ("Steps in each link of a flow", "The flow says what it leaves out"),
    "MAX_CALL_DEPTH": ("Calls within calls", "The result is not known"),
    "MAX_RECURSION": ("Calls of a function within itself", "The result is not known"),
    "MAX_IMPORT_DEPTH": ("Imports within imports", "The module's names are not known"),
    "MAX_TEXT_LENGTH": ("Characters in a path or a computed string", "It is not known"),
    "MAX_LIST_LENGTH": ("Items in a list", "The rest is not known"),
    "MAX_ROUTES_PER_CALL": ("Routes that one call in the source adds", "It is cut short, with a report"),
    "MAX_TOO_DEEP_CALLS": (
        "Calls of a function that adds routes, past the limits on calls",
        "It is cut short, with a report",
    ),
    "MAX_LINKED_RECORDS": (
        "Routes, mounts and middleware in an application",
        "The rest is left out, with a report",
    ),
    "MAX_MOUNT_DEPTH": ("Mounts within mounts", "The rest is left out, with a report"),
    "MAX_MOUNT_REPEATS": ("Ways that lead to one mount", "The rest is left out, with a report"),
    "MAX_PATH_VARIANTS": ("Forms of a path with optional parts", "It is not known"),
    "MAX_SCHEMA_DEPTH": ("Nesting of a schema", "The deeper part is not known"),
    "MAX_UNNAMED_STRUCTS": ("Go structs without a name in one type", "The rest is not known"),
    "MAX_GENERIC_DEPTH": ("Type arguments within type arguments", "The type is not known"),
}
GENERATED = re.compile(r"(?<=<!-- `make docs` writes from here -->\n).*(?=<!-- to here -->)", re.DOTALL)


def table(heading, rows):
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join(["", f"| {heading} | Covers | Does not cover |", "|---|---|---|", *lines, "", ""])


def library_tables():
    models = [one for language in LANGUAGES for one in models_of(language.name, tuple(ROLES))]
    sections = []
    for role, title in ROLES.items():
        rows = ((one.title, one.covers, one.omits) for one in models if one.__module__.split(".")[1] == role)
        sections.append(f"## {title}\n{table('Library', rows)}")
    return "\n" + "".join(sections)


def framework_tables():
    models = sorted(all_frameworks(), key=lambda one: (one.language, one.title.lower()))
    rows = [(one.title, one.covers, one.omits) for one in models]
    unread = sorted(
        {s.library for signs in SIGNS.values() for s in signs if s.protocol == "http"}, key=str.lower
    )
    listed = textwrap.fill(f"These frameworks are recognised, but have no model: {', '.join(unread)}.", 110)
    return f"{table('Framework', rows)}{listed}\n\n"


def code_table():
    rows = [
        f"| [`{code.name}`](../model/unwind_model/codes/{code.page.name}) | {code.traits['Level']} "
        f"| {code.traits['Where']} | {code.summary.removesuffix('.')} | {code.traits['Quick fix']} |"
        for code in codes().values()
    ]
    return "\n".join(
        ["", "| Code | Level | Where | Meaning | Quick fix |", "|---|---|---|---|---|", *rows, "", ""]
    )


def limit_table():
    rows = [f"| {what} | {getattr(limits, name):,} | {past} |" for name, (what, past) in LIMITS.items()]
    return "\n".join(["", "| What | At most | Past that |", "|---|--:|---|", *rows, "", ""])


PAGES = {
    ROOT / "docs/limits.md": limit_table,
    ROOT / "docs/frameworks.md": framework_tables,
    ROOT / "docs/libraries.md": library_tables,
    ROOT / "docs/diagnostics.md": code_table,
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_generated_tables_are_current(page):
    assert GENERATED.search(page.read_text()).group() == PAGES[page](), "run `make docs`"


def test_each_setting_is_described_wherever_users_look():
    manifest = json.loads((ROOT / "editors/vscode/package.json").read_text())
    declared = manifest["contributes"]["configuration"]["properties"]
    page = (ROOT / "docs/editors.md").read_text()
    for name, default in Settings().model_dump(by_alias=True).items():
        assert (declared[f"unwind.{name}"]["default"], f"`{name}`" in page) == (default, True), name


if __name__ == "__main__":
    for page, tables in PAGES.items():
        before, after = GENERATED.split(page.read_text())
        page.write_text(before + tables() + after)
