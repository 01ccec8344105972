"""Find the value that is being typed, in a file that may be no YAML at the moment.

A mark is put at the cursor, and the text is mended until it can be read. Where the mark then is in the data
says what is being typed.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from unwind_analysis.contracts.placing import node_at
from unwind_analysis.saved.reading import Pointer, Saved, SavedError, read_saved
from unwind_analysis.text import Text

_MARK = "UnwindCursorMark"
_MOST_LINES_DROPPED = 3
_CLOSERS = {"[": "]", "{": "}"}
# A quote or a bracket is YAML's own only at the start of a value.
_OPENER = re.compile(r"""(?:^\s*(?:- +)*|:\s+|":)(?=["'\[{])""")
_FLOW_TOKEN = re.compile(
    r"""(?:(?<=[\[{,:])|^)\s*(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'(?!')|(["']).*)|[\[\]{}]"""
)


class Typing(NamedTuple):
    """The value at `pointer` is `before` the cursor and `after` it. `quote` is the file's own around it."""

    saved: Saved
    pointer: Pointer
    before: str
    after: str
    quote: str


def typing_at(name: str, text: Text, offset: int) -> Typing | None:
    line = text.line_of(offset)
    lines = [text.line(one) for one in range(len(text.line_starts))]
    head, tail = text.slice(text.line_start(line), offset) + _MARK, text.slice(offset, text.line_end(line))
    # In JSON, a value that is being added may also lack its comma.
    endings = (tail, tail + _closers(head + tail), _closers(head), tail + ",", _closers(head) + ",")
    for _ in range(_MOST_LINES_DROPPED + 1):
        faults = []
        for ending in dict.fromkeys(endings):
            mended = Text.of("\n".join([*lines[:line], head + ending, *lines[line + 1 :]]))
            try:
                return _marked(read_saved(name, mended))
            except SavedError as error:
                faults.append(mended.line_of(error.span.start))
        # A fault elsewhere is the one that most mendings agree on.
        if not (others := [one for one in faults if one != line and one < len(lines)]):
            return None
        lines[max(others, key=others.count)] = ""
    return None


def _closers(line: str) -> str:
    """Return what closes the quote and the brackets that a line leaves open."""
    opener, opened = _OPENER.search(line), list[str]()
    for token in _FLOW_TOKEN.finditer(line[opener.end() :]) if opener else ():
        if token[1] or token[0] in _CLOSERS:
            opened.append(token[1] or _CLOSERS[token[0]])
        elif opened and token[0] == opened[-1]:
            opened.pop()
    return "".join(reversed(opened))


def _marked(saved: Saved) -> Typing | None:
    for pointer, value in _texts(saved.data, ()):
        before, mark, after = value.partition(_MARK)
        if mark:
            node = None if saved.is_json else node_at(saved, pointer)
            return Typing(saved, pointer, before, after, node.style if node else '"')
    return None


def _texts(data: Any, pointer: Pointer) -> Iterator[tuple[Pointer, str]]:
    if isinstance(data, str):
        yield pointer, data
    elif isinstance(data, dict | list) and pointer not in (("endpoints",), ("schemas",)):
        for step, inner in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _texts(inner, (*pointer, step))
