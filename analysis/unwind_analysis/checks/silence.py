"""Comments that silence diagnostics: `unwind-ignore` and `unwind-ignore-file`, with or without codes.

The codes end at the first word that is not one, so whatever follows ` -- ` is a reason.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from unwind_analysis.facts import Diagnostic
from unwind_analysis.text import Edit, Text

_COMMENT = re.compile(
    r"(?P<opener>//|#|/\*)\s*unwind-ignore(?P<file>-file)?(?![\w-])"
    r"[:\[ ]*(?P<codes>(?:[a-z]+(?:-[a-z]+)+[, ]*)*)"
)
# A large document can have thousands of findings, each of which would search it again.
_REMEMBERED_FILES = 64


class _Comment(NamedTuple):
    """With no `codes` it speaks of all."""

    codes: list[str]
    lines: range


def is_silenced(diagnostic: Diagnostic, text: Text) -> bool:
    return any(
        text.line_of(offset) in lines
        for codes, lines in _comments(text)
        if not codes or diagnostic.code in codes
        for offset in (diagnostic.span.start, *diagnostic.anchors)
    )


def silencing_edit(diagnostic: Diagnostic, text: Text, line_comment: str, reason: str) -> Edit:
    offset = diagnostic.span.start
    comment = f"{text.indent_at(offset)}{line_comment} unwind-ignore: {diagnostic.code} -- {reason}"
    return text.insert_lines(diagnostic.span.path, text.line_of(offset), [comment])


@lru_cache(_REMEMBERED_FILES)
def _comments(text: Text) -> list[_Comment]:
    comments = []
    for line in {text.line_of(found.start()) for found in re.finditer(rb"unwind-ignore", text.data)}:
        if comment := _COMMENT.search(text.line(line)):
            last = _next_code_line(text, line, comment["opener"])
            lines = range(len(text.line_starts)) if comment["file"] else range(line, last + 1)
            comments.append(_Comment(re.findall(r"[a-z-]+", comment["codes"]), lines))
    return comments


def _next_code_line(text: Text, line: int, opener: str) -> int:
    """A comment on a line of its own reaches down to the first line that is not a comment."""
    while line < len(text.line_starts) and text.line(line).lstrip().startswith(opener):
        line += 1
    return line
