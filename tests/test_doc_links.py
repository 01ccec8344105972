"""The docs lead somewhere: each page is listed, each link has its target, and each command exists."""

import re

import pytest
from typer.main import get_command

from tests.support import ROOT
from unwind_server.cli.commands import app

INDEXES = [ROOT / "README.md", ROOT / "docs/README.md"]
PAGES = sorted({*INDEXES, *ROOT.glob("docs/*.md"), *ROOT.glob("editors/*/README.md")})
BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
CALL = re.compile(r"(?:`|^(?:\$ )?|&& )unwind ([a-z][^`#&\n]*)", re.MULTILINE)


def links_of(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


@pytest.fixture(scope="module")
def unwind():
    return get_command(app)


def test_each_page_is_listed():
    listed = {file for index in INDEXES for file, _ in links_of(index)}
    assert {one.resolve() for one in ROOT.glob("docs/*.md") if one not in INDEXES} - listed == set()


def test_each_link_has_its_target():
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]
    assert broken == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_command_and_option_exists(page, unwind):
    for call in CALL.findall(page.read_text()):
        command, words = unwind, call.partition(" -- ")[0].split()
        while words and hasattr(command, "commands"):
            # A synopsis lists alternatives, as in `add\|list`.
            command, *_ = (command.commands[name] for name in words.pop(0).split("\\|"))
        named = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", " ".join(words)))
        assert named <= {option for one in command.params for option in one.opts}, call
