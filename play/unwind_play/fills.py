"""Put an answer into a hole, if it is code that may stand there."""

import ast
import re
import textwrap
import warnings

from unwind_analysis.languages import parse_unit
from unwind_analysis.text import Edit, Text
from unwind_play.holes import ID_MARKER, SENTINEL, START, Hole

_FENCED = re.compile(r"^[ \t]*```[\w+-]*[ \t]*\n(.*?)^[ \t]*```[ \t]*$", re.MULTILINE | re.DOTALL)
# Some of these end a line or undo its indentation, and others make code read as it does not run.
_UNSEEN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\u2028-\u202e\u2066-\u2069]")


class FillError(Exception):
    """The message completes "The hole was not filled: "."""


class UnmendableError(FillError):
    """No other answer would pass either, so the model is not asked again."""


def unfenced(answer: str) -> str:
    """Return the first fenced block, or else all of the answer, without its common indentation."""
    answer = answer.replace("\r\n", "\n")
    fenced = _FENCED.search(answer)
    return textwrap.dedent(fenced[1] if fenced else answer).strip("\n").rstrip()


def fill_edit(hole: Hole, text: Text, answer: str) -> Edit:
    """Return the edit that puts the answer into the hole, if the file then parses."""
    code = unfenced(answer)
    if not code:
        raise FillError("the answer holds no code")
    if _UNSEEN.search(code):
        raise FillError("the answer holds a control character")
    if START in code or SENTINEL in code or ID_MARKER in code:
        raise FillError("the answer holds a hole's marker or its placeholder")
    indent = text.indent_at(hole.marker.start)
    block = "".join((indent + line if line.strip() else "") + text.newline for line in code.split("\n"))
    filled = text.replace(hole.body.start, hole.body.end, block)
    if not _parses(hole.marker.path, filled):
        least = (text.replace(hole.body.start, hole.body.end, body) for body in ("", f"{indent}x\n"))
        if any(_parses(hole.marker.path, one) for one in (text, *least)):
            raise FillError("the answer does not parse")
        raise UnmendableError("the file has a syntax error outside the hole")
    return Edit(hole.body, block)


def _parses(path: str, text: Text) -> bool:
    unit = parse_unit(path, text)
    if unit is None or unit.errors:
        return False
    try:
        # Tree-sitter lets wrong indentation pass. Other errors may be syntax newer than this interpreter.
        if path.endswith(".py"):
            with warnings.catch_warnings(action="ignore"):
                ast.parse(text.data.decode(errors="replace"))
    except (SyntaxError, ValueError, RecursionError) as error:
        return not isinstance(error, IndentationError) and b"\0" not in text.data and _is_newer_syntax(text)
    return True


def _is_newer_syntax(text: Text) -> bool:
    """Type parameters, template strings and quotes nested in f-strings came after Python 3.11."""
    return (
        re.search(rb"""\b(def|class) \w+\[|\ntype \w|\bt["']|\bf(["'])[^"'\n]*\{[^{}\n]*\2""", text.data)
        is not None
    )
