"""The diagnostic codes. Each is one Markdown page in this folder, so that it is installed with the program.

A page starts with `# CODE`, a summary on one line, and a list of `Level`, `Where` and `Quick fix`.
`make docs` builds the table in `docs/diagnostics.md` from those.
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

_TRAIT = re.compile(r"^- ([A-Z][a-z ]+): (.*)$", re.MULTILINE)


class Code(NamedTuple):
    name: str
    summary: str
    traits: dict[str, str]
    page: Path
    text: str


@cache
def codes() -> dict[str, Code]:
    """Return every code by its name, in the order of the alphabet."""
    return {page.stem: _read(page) for page in sorted(Path(__file__).absolute().parent.glob("*.md"))}


def _read(page: Path) -> Code:
    text = page.read_text("utf-8")
    _, summary, traits, *_ = text.split("\n\n")
    return Code(page.stem, summary, dict(_TRAIT.findall(traits)), page, text)
