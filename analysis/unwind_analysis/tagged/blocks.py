"""Tell what a fenced block states, and give it a text in which its offsets are the page's."""

import re
from typing import Literal, NamedTuple

from unwind_analysis.tagged.pages import Block, Page
from unwind_analysis.text import Span, Text

Form = Literal["ddl", "openapi", "schema"]

# How sure a block is as evidence. Nothing enforces it, so it never outranks the code.
CONFIDENCE = 0.6

_SQL = re.compile(r"(?:p[gl]?|my|t-?|plpg)?sql|ddl|postgres(?:ql)?|sqlite|mariadb")
_DATA = re.compile(r"jsonc?|ya?ml|(?:json-?)?schema|openapi|swagger|")
_KEY = r"""(?:^|[{,])[ \t]*["']?(?:%s)["']?[ \t]*:"""
_OPENAPI = re.compile(
    _KEY % "(?:openapi|swagger)" + r"""\s*["']?[23]|""" + _KEY % "requestBody|responses|parameters",
    re.MULTILINE,
)
_SCHEMA = re.compile(
    _KEY % r"\$schema" + "|" + _KEY % "properties" + r"\s*(?:\{|\n)|" + _KEY % "type" + r"""\s*["']?array""",
    re.MULTILINE,
)
_PATH_KEY = re.compile(_KEY % r"""/[^\s"']{0,300}""" + r"\s*(?:\{|\n)", re.MULTILINE)


class Outcome(NamedTuple):
    """One way in which a block and the code part. `subject` is within the node that has the id `owner`."""

    owner: str | None
    subject: str
    title: str
    message: str
    promised: str | None
    actual: str | None
    in_doc: Span
    in_code: Span | None
    confidence: float


class Compared(NamedTuple):
    """`borne_out` are the ids of the nodes that a block speaks of and agrees with."""

    outcomes: list[Outcome]
    borne_out: list[str]


class BlockError(Exception):
    def __init__(self, cause: str, offset: int | None = None) -> None:
        super().__init__(cause)
        self.offset = offset


def form_of(block: Block) -> Form | None:
    """Examples, queries and code state nothing."""
    language, *words = block.info.lower().split() or [""]
    if "example" in words:
        return None
    if _SQL.fullmatch(language) or not language:
        return "ddl" if re.search(r"(?i)\bCREATE\s+(?:UNLOGGED\s+)?TABLE\b", block.content) else None
    if not _DATA.fullmatch(language):
        return None
    named = " ".join([language, *words])
    if "schema" in named:
        return "schema"
    is_named = "openapi" in named or "swagger" in named
    openapi, schema = (
        (_OPENAPI.search(block.content) or _PATH_KEY.search(block.content)),
        _SCHEMA.search(block.content),
    )
    # An operation holds schemas, and a schema may have a property `responses`.
    if is_named or (
        openapi and not (schema and schema.start() < openapi.start() and not _PATH_KEY.search(block.content))
    ):
        return "openapi"
    return "schema" if schema else None


def is_declared(block: Block) -> bool:
    """Whether its author said what it is, so that one which cannot be read is no mere sketch."""
    return bool(
        re.search(r"(?i)schema|openapi|swagger", block.info) or re.search(r"\$schema|openapi", block.content)
    )


def text_of(block: Block, page: Page) -> Text:
    """What is before it is blank, and so are the marks of a list or a quotation around it."""
    text, start = page.text, page.text.line_start(block.line)
    pieces = [b"\n" * start]
    for number, content in enumerate(block.content.removesuffix("\n").split("\n"), block.line):
        line = text.data[text.line_start(number) : text.line_start(number + 1)]
        margin = max(len(line.rstrip(b"\r\n")) - len(content.encode(errors="replace")), 0)
        pieces += [b" " * margin, line[margin:]]
    return Text(b"".join(pieces))


def fence_of(block: Block, page: Page) -> Span:
    return Span(page.file, page.text.line_start(block.line - 1), page.text.line_end(block.line - 1))
