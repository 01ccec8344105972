"""Comments that silence diagnostics: `unwind-ignore` and `unwind-ignore-file`, with or without codes."""

import re

from unwind_analysis.facts import Diagnostic
from unwind_analysis.text import Edit, Text

_COMMENT = re.compile(
    r"(?P<opener>//|#|/\*)\s*unwind-ignore(?P<file>-file)?(?![\w-])"
    r"[:\[ ]*(?P<codes>(?:[a-z]+(?:-[a-z]+)+[, ]*)*)"
)


def is_silenced(diagnostic: Diagnostic, text: Text) -> bool:
    if b"unwind-ignore" not in text.data:
        return False
    lines = {text.line_of(offset) for offset in (diagnostic.span.start, *diagnostic.anchors)}
    for found in re.finditer(rb"unwind-ignore", text.data):
        line = text.line_of(found.start())
        comment = _COMMENT.search(text.line(line))
        if comment is None or (
            comment["codes"] and diagnostic.code not in re.split(r"[, ]+", comment["codes"])
        ):
            continue
        if comment["file"] or line in lines or _next_code_line(text, line, comment["opener"]) in lines:
            return True
    return False


def silencing_edit(diagnostic: Diagnostic, text: Text, line_comment: str) -> Edit:
    offset = diagnostic.span.start
    comment = f"{text.indent_at(offset)}{line_comment} unwind-ignore: {diagnostic.code}"
    return text.insert_lines(diagnostic.span.path, text.line_of(offset), [comment])


def _next_code_line(text: Text, line: int, opener: str) -> int:
    """A comment on a line of its own speaks of the first line below it that is not a comment."""
    while line < len(text.line_starts) and text.line(line).lstrip().startswith(opener):
        line += 1
    return line
