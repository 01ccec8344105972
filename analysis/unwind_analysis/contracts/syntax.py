"""Parse a clause with Python's own parser. Nothing is ever compiled or run."""

import ast
import keyword
import re
import warnings
from typing import Literal

from unwind_analysis.contracts.nodes import FaultCode
from unwind_analysis.limits import MAX_CLAUSE_CHARACTERS, MAX_CLAUSE_DEPTH

_SLIPS = {
    r"&&": "write `and` for `&&`",
    r"\|\|": "write `or` for `||`",
    r"=>|->|\bimplies\b(?!\()": "write `implies(a, b)`",
    r"[=!]==": "write `==` or `!=`",
    r"!(?!=)": "write `not` for `!`",
    r"(?<![=!<>])=(?!=)": "write `==` to compare",
}
_STRING = r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_OWN_KEYWORDS = {"and", "or", "not", "in", "is", "if", "else", "for", "lambda", "True", "False", "None"}
_OTHER_KEYWORDS = "|".join(one for one in keyword.kwlist if one not in _OWN_KEYWORDS)
_TO_FULL_WIDTH = 0xFEE0


class ClauseError(Exception):
    """What is `unsupported` is sound Python, but outside the subset."""

    def __init__(
        self, code: FaultCode | Literal["unsupported"], message: str, within: tuple[int, int]
    ) -> None:
        super().__init__(message)
        self.code = code
        self.within = within


class Source:
    """A clause's text and its tree. It raises ClauseError."""

    def __init__(self, text: str) -> None:
        self.text = text
        whole = (0, len(text))
        if len(text) > MAX_CLAUSE_CHARACTERS:
            raise ClauseError(
                "invalid-contract", f"a clause may have {MAX_CLAUSE_CHARACTERS:,} characters", whole
            )
        self._start = len(text) - len(text.lstrip())
        # On one line, every column is an offset. A comment must not swallow the lines after it.
        line = re.sub(rf"{_STRING}|#.*|[\r\n\f\xa0]", _blanked, text[self._start :])
        self._line = re.sub(rf"{_STRING}|\b(?:{_OTHER_KEYWORDS})\b", _as_name, line)
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(self._line, mode="eval").body
        except SyntaxError as error:
            raise self._syntax_error(error) from error
        except (ValueError, RecursionError, MemoryError) as error:
            raise ClauseError("invalid-contract", "this is no expression", whole) from error
        if _is_deeper(self.tree, MAX_CLAUSE_DEPTH):
            raise ClauseError("invalid-contract", f"a clause may be nested {MAX_CLAUSE_DEPTH} deep", whole)

    def within(self, node: ast.expr) -> tuple[int, int]:
        data = self._line.encode()
        start, end = (
            self._start + len(data[:one].decode()) for one in (node.col_offset, node.end_col_offset)
        )
        return start, end

    def spelled(self, node: ast.expr) -> str:
        return self.text[slice(*self.within(node))]

    def _syntax_error(self, error: SyntaxError) -> ClauseError:
        code = re.sub(r"\"[^\"]*\"|'[^']*'", lambda found: " " * len(found[0]), self._line)
        for pattern, advice in _SLIPS.items():
            if found := re.search(pattern, code):
                return ClauseError(
                    "invalid-contract", advice, (self._start + found.start(), self._start + found.end())
                )
        start = min(self._start + (error.offset or len(self._line)), len(self.text)) - 1
        message = error.msg.partition(" (")[0] if self._line.strip() else "it is empty"
        if message.startswith("unmatched") or message.endswith("never closed"):
            message += "; in YAML's […], quote a clause that has a comma"
        return ClauseError(
            "invalid-contract", f"this is no expression: {message}", (max(start, 0), len(self.text))
        )


def _blanked(found: re.Match[str]) -> str:
    return found[1] or " " * len(found[0])


def _as_name(found: re.Match[str]) -> str:
    """A field may be called `from`. The parser takes that for a name if a letter has its full-width form."""
    return found[1] or chr(ord(found[0][0]) + _TO_FULL_WIDTH) + found[0][1:]


def _is_deeper(node: ast.AST, depth: int) -> bool:
    return depth < 0 or any(_is_deeper(one, depth - 1) for one in ast.iter_child_nodes(node))
