"""Turn an answer into edits that change one hole and the imports, and nothing else."""

import re
from collections.abc import Collection, Iterator, Sequence

from tree_sitter import Node

from unwind_analysis.languages import parse_unit
from unwind_analysis.text import Edit, Text, apply_edits, difference_of
from unwind_play.fills import FillError, fill_edit, unfenced
from unwind_play.holes import END, START, Hole, find_holes
from unwind_play.imports import add_imports, bindings_in, bindings_of, dialect_of, without_bindings
from unwind_play.imports.dialect import Binding
from unwind_play.programs import Code
from unwind_play.targets.fingerprints import names_in
from unwind_play.targets.sheets import Body

_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_IMPORT_START = re.compile(r"\s*(import|from|require\w*)\b|\s*const\b.*\brequire\(")
_MOST_LINES_OF_IMPORT = 30
_CLOSERS = frozenset({"}", ")", "]", "end"})


def code_in(path: str, answer: str) -> Code:
    """The imports that an answer starts with are for the top of the file. It may repeat the markers."""
    lines, imports = unfenced(_THOUGHTS.sub("", answer)).split("\n"), []
    while lines and (size := _leading_import(path, lines) if lines[0].strip() else 1):
        imports += ["\n".join(lines[:size])] * bool(lines[0].strip())
        del lines[:size]
    if len(lines) > 1 and f"{START} " in lines[0] and END in lines[-1]:
        lines = lines[1:-1]
    return Code(tuple(lines), tuple(imports))


def edits_for(
    hole: Hole, text: Text, code: Code, width: int | None = None, spare: Collection[Binding] = ()
) -> list[Edit]:
    """`width` is where imports break. The `spare` ones go if nothing uses them now. It raises FillError."""
    path, edit = hole.marker.path, fill_edit(hole, text, "\n".join(code.lines))
    _require_containment(hole, text, apply_edits(text, [edit]))
    try:
        imports = add_imports(path, text, code.imports, width)
    except ValueError as error:
        raise FillError(str(error)) from error
    if any(one.span.start < hole.whole.end and hole.whole.start < one.span.end for one in imports):
        raise FillError("the file's imports are in this hole, so the answer cannot add any")
    if not spare:
        return [*imports, edit]
    filled = apply_edits(text, [*imports, edit])
    used = names_in(dialect_of(path, without_bindings(path, filled, spare)).root)
    unused = {one for one in spare if one.local not in used} - set(bindings_in(path, code.imports))
    return [difference_of(path, text, without_bindings(path, filled, unused, width))]


def hole_named(identity: str, path: str, text: Text) -> Hole:
    found = next((one for one in find_holes(path, text).holes if one.id == identity), None)
    if found is None:
        raise FillError(f"there is no hole {identity} in this file")
    return found


def body_of(hole: Hole, text: Text) -> str:
    return text.slice(hole.body.start, hole.body.end)


def fingerprint_of(path: str, lines: Sequence[str]) -> str:
    """It is the one that the generator stores for a body, which a formatter does not change."""
    return Body(path, "", tuple(lines)).fingerprint()


def bindings_used_by(hole: Hole, text: Text) -> frozenset[Binding]:
    names = Body(hole.marker.path, "", tuple(body_of(hole, text).splitlines())).names()
    return frozenset(one for one in bindings_of(hole.marker.path, text) if one.local in names)


def _leading_import(path: str, lines: list[str]) -> int:
    """Return how many lines it has."""
    for size in range(1, _MOST_LINES_OF_IMPORT + 1) if _IMPORT_START.match(lines[0]) else ():
        try:
            bindings_in(path, ["\n".join(lines[:size])])
        except ValueError:
            continue
        return size
    return 0


def _require_containment(hole: Hole, text: Text, filled: Text) -> None:
    """A file can parse although the answer has closed its function, or taken in the code beside it."""
    path = hole.marker.path
    before, after = parse_unit(path, text), parse_unit(path, filled)
    assert before and after, "a file with a hole is in a known language"
    start, end = hole.body.start, hole.body.end + len(filled.data) - len(text.data)
    root, new = after.tree.root_node, next(iter(_holes_at(start, path, filled)), None)
    closers = (one.children[-1] for one in _around(root, hole.marker.start) if one.children)
    if new is None or new.body.end != end or any(_closes(one, start, end) for one in closers):
        raise FillError("the answer closes the code around the hole, and may only fill the hole")
    old = before.tree.root_node
    if not old.has_error and _neighbours(old, start, hole.body.end) != _neighbours(root, start, end):
        raise FillError("the answer changes the meaning of the code beside the hole")
    inside = [one.type for one in _tokens(root, start, end)]
    if not inside or (inside in (["identifier"], ["constant"]) and hole.attributes.get("kind") != "type"):
        raise FillError("the answer holds no code")


def _holes_at(start: int, path: str, text: Text) -> list[Hole]:
    return [one for one in find_holes(path, text).holes if one.body.start == start]


def _closes(last: Node, start: int, end: int) -> bool:
    return last.type in _CLOSERS and start <= last.start_byte < end


def _around(root: Node, offset: int) -> Iterator[Node]:
    node = root.descendant_for_byte_range(offset, offset + 1)
    while node is not None:
        yield node
        node = node.parent


def _neighbours(root: Node, start: int, end: int) -> list[list[str]]:
    """Say what the last token before the body is part of, and the first one after it."""
    nearest = [*list(_tokens(root, 0, start))[-1:], *list(_tokens(root, end, root.end_byte))[:1]]
    return [[one.type for one in _around(root, token.start_byte)] for token in nearest]


def _tokens(root: Node, start: int, end: int) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.end_byte <= start or end <= node.start_byte or node.type.endswith("comment"):
            continue
        if node.children:
            pending += reversed(node.children)
        elif node.text and node.text.strip():
            yield node
