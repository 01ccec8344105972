"""A project's text stays text: in hovers, diagrams, reports, the terminal and a CI job's log."""

import io
import json
import re

import pytest
import yaml
from markdown_it import MarkdownIt

from tests.lsp.editor import Editor
from tests.support import in_process, write_files
from unwind_analysis import markdown
from unwind_server.cli import session
from unwind_server.cli.output import printable

BAIT = (
    'a`[x](command:bait)``<img src=bait>|![x](bait) <bait:x> "]\nclick a href "bait"\n```\n\n# bait\n'
    "%%{init: {}}%% \x1b]8;;bait\x07\x9b2J\u202e\u2066\r::error::bait\n::add-mask::bait ##[error]bait"
)
ODD_FILE = "::error::[x](command:bait)<img src=bait>##[error]`.py"
STEERING = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
SOURCE = f"""
import enum
import requests
from fastapi import FastAPI, Header, HTTPException, Query
from pydantic import BaseModel, Field
from sqlalchemy import Column, Enum, Integer
from sqlalchemy.orm import declarative_base

BAIT = {BAIT!r}
app = FastAPI(title=BAIT)

class State(enum.Enum):
    open = BAIT
    shut = "shut"

class Row(declarative_base()):
    __tablename__ = BAIT
    id = Column(BAIT, Integer, primary_key=True)
    status = Column(Enum(BAIT, "shut"), default=BAIT)

class Body(BaseModel):
    {BAIT!r}
    name: str = Field(BAIT, alias=BAIT, description=BAIT, pattern=BAIT)
    state: State

@app.post("/plain", summary=BAIT, tags=[BAIT])
def make(body: Body, q: str = Query(BAIT, alias=BAIT), h: str = Header(alias=BAIT)):
    {BAIT!r}
    if q == {BAIT!r}:
        raise HTTPException(409, BAIT)
    requests.post(BAIT)
    return {{BAIT: 1}}

app.add_api_route("/" + BAIT, make, methods=["GET"])
app.add_api_route(lost({BAIT!r}), make)
"""


@pytest.fixture(scope="module")
def baited(tmp_path_factory):
    answer = {"summary": BAIT, "responses": {"200": {"description": BAIT}}}
    inputs = {"parameters": [{"name": f"{BAIT}2", "in": "query", "required": True}]}
    paths = {"/plain": {"post": answer | inputs}, f"/gone{BAIT}": {"get": answer}}
    promised = {"openapi": "3.1.0", "info": {"title": BAIT, "version": "1"}, "paths": paths}
    files = {ODD_FILE: SOURCE, "openapi.json": json.dumps(promised, indent=1), "\x1b[2J.py": ""}
    return write_files(tmp_path_factory.mktemp("baited"), files)


def assert_inert_markdown(text):
    assert not STEERING.search(text)
    for block in MarkdownIt("commonmark").enable("table").parse(text):
        if block.type == "fence" and block.info == "mermaid":
            assert_inert_diagram(block.content)
        for token in (block, *(block.children or ())):
            assert token.type != "image"
            assert not (token.type.startswith("html") and "bait" in token.content), token.content
            assert not re.match(r"command:|bait", token.attrs.get("href", ""))
        assert block.content != "bait"


def assert_inert_diagram(source):
    assert not re.search(r"<img|%%\{init: \{\}|^\s*click |\]\(command", source, re.MULTILINE)


@pytest.mark.parametrize(
    "command",
    [["scan"], ["check", "--hints"], ["review"], ["explain", "POST /plain"], ["calls", "make"]],
    ids=lambda command: command[0],
)
def test_text_output_steers_neither_a_terminal_nor_a_runner(baited, command):
    printed = in_process(*command, baited)
    assert "bait" in printed
    assert not STEERING.search(printed)
    assert not re.search(r"^\s*::|##\[", printed, re.MULTILINE)


def test_each_line_for_github_is_one_annotation(baited):
    lines = in_process("check", "--format", "github", baited).splitlines()
    commands = [line for line in lines if not line.startswith("unwind: ")]
    assert commands and not STEERING.search("".join(lines))
    assert all(re.match(r"::(warning|notice) file=[^:,]+,line=\d+[^:]+::", line) for line in commands)


@pytest.mark.parametrize("command", [["spec"], ["flow", "POST /plain", "--format", "json"]])
def test_documents_have_escapes_that_read_back_as_the_text(baited, command):
    printed = re.sub(r"(?m)^unwind: .*\n", "", in_process(*command, baited))
    assert not STEERING.search(printed)
    assert json.dumps("\x9b2J\u202e")[1:-1] in json.dumps(yaml.safe_load(printed))


def test_reports_flows_and_diagrams_hold_no_markup_of_the_project(baited, tmp_path):
    in_process("report", baited, "--output-dir", tmp_path)
    pages = [page.read_bytes().decode() for page in tmp_path.iterdir()]
    assert pages
    for text in (*pages, in_process("graph", baited), in_process("flow", "POST /plain", baited)):
        assert_inert_markdown(re.sub(r"(?m)^unwind: .*\n", "", text))


async def test_hovers_hold_no_markup_of_the_project(baited, own_home):
    editor = Editor(baited, "utf-16")
    await editor.start()
    try:
        await editor.settle()
        needles = ('"/plain"', "make(", "Body(", "Row(", "name: str", "status =", '"/" + BAIT', "lost(")
        hovers = [await editor.hover(ODD_FILE, needle) for needle in needles]
        hovers.append(await editor.hover("openapi.json", '"post"'))
        drawn = await editor.client.protocol.send_request_async("unwind/diagrams", {})
    finally:
        await editor.stop()
    assert sum("bait" in (one or "") for one in hovers) >= 4 and drawn
    for hover in filter(None, hovers):
        assert_inert_markdown(hover)
    for diagram in drawn:
        assert_inert_diagram(diagram["source"])


def test_addresses_do_not_become_links():
    assert (
        markdown.escape("a@b.example www.b.example x://b @Get") == r"a\@b.example www\.b.example x\://b @Get"
    )


def test_only_what_a_runner_would_obey_is_spelled_out():
    assert printable("  ::a A::B ###[c] ##vso[d] #e") == r"  \x3a:a A::B #\x23#[c] \x23#vso[d] #e"


def test_progress_takes_no_name_for_markup(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    with session.progress() as report:
        report("app/[/b]/[link=bait]x\x1b[2J")
    assert r"app/[/b]/[link=bait]x\x1b[2J" in terminal.getvalue()
