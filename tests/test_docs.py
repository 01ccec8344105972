"""The docs agree with the code. `make docs` runs this file as a script, to write the generated table."""

import json
import re
import textwrap

from tests.support import ROOT
from unwind_analysis.frameworks import FRAMEWORKS
from unwind_analysis.opaque.signs import SIGNS
from unwind_server.lsp.settings import Settings

PAGE = ROOT / "docs" / "frameworks.md"
GENERATED = re.compile(r"(?<=<!-- `make docs` writes from here -->\n).*(?=<!-- to here -->)", re.DOTALL)


def framework_tables():
    models = sorted(FRAMEWORKS, key=lambda one: (one.language, one.title.lower()))
    rows = [(one.title, one.covers, one.omits) for one in models]
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    unread = sorted(
        {s.library for signs in SIGNS.values() for s in signs if s.protocol == "http"}, key=str.lower
    )
    listed = textwrap.fill(f"These frameworks are recognised, but have no model: {', '.join(unread)}.", 110)
    return "\n".join(
        ["", "| Framework | Covers | Does not cover |", "|---|---|---|", *lines, "", listed, "", ""]
    )


def test_the_table_of_frameworks_is_current():
    assert GENERATED.search(PAGE.read_text()).group() == framework_tables(), "run `make docs`"


def test_each_setting_is_described_wherever_users_look():
    manifest = json.loads((ROOT / "editors/vscode/package.json").read_text())
    declared = manifest["contributes"]["configuration"]["properties"]
    page = (ROOT / "docs/editors.md").read_text()
    for name, default in Settings().model_dump(by_alias=True).items():
        assert (declared[f"unwind.{name}"]["default"], f"`{name}`" in page) == (default, True), name


if __name__ == "__main__":
    PAGE.write_text(GENERATED.sub(lambda _: framework_tables(), PAGE.read_text()))
