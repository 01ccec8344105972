"""The docs agree with the code. `make docs` runs this file as a script, to write the generated tables."""

import json
import re
import textwrap

import pytest

from tests.support import ROOT
from unwind_analysis.detail.model import models_of
from unwind_analysis.frameworks import FRAMEWORKS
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
    models = sorted(FRAMEWORKS, key=lambda one: (one.language, one.title.lower()))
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


PAGES = {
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
