"""Make a saved Spec's text read as new data, and keep its layout and every comment."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from unwind_analysis.drift.drafts import Drafts, UnpatchableError
from unwind_analysis.drift.tree import Node, Tree, parse_tree
from unwind_analysis.saved.completing import Data
from unwind_analysis.saved.reading import Pointer, Saved
from unwind_analysis.text import Edit, Span, Text, apply_edits
from unwind_server.documents import to_text

_NODE_LISTS = ("endpoints", "entities")
_COMMENT = re.compile(r"(?:^|(?<=\s))#[^\r\n]*")
_STRAYS = "# These comments stood on what a rescan removed:"


class Rewritten(NamedTuple):
    """`strays` counts the comments that lost their place, and are now at the end."""

    text: str
    strays: int = 0


def rewritten(
    saved: Saved, data: Data, origins: Mapping[int, Pointer] | None = None, *, as_json: bool = False
) -> Rewritten:
    """After a rescan, `origins` says where each node was. Without them, no node has moved.

    `as_json` turns YAML into JSON, unless that would cost comments.
    """
    source = saved.text.data.decode(errors="replace")
    comments = [] if saved.is_json or "#" not in source else list(_comments(saved.tree))
    if as_json and not comments and not source.lstrip().startswith("{"):
        return Rewritten(to_text(data, is_json=True))
    # Positions take long to work out, and most files are as Unwind laid them out.
    is_plain = not comments and source.replace("\r\n", "\n") == to_text(saved.data, is_json=saved.is_json)
    text = None if is_plain or not saved.data else _patched(saved, data, origins, bool(comments))
    newline = saved.text.newline
    if text is None:
        text = to_text(data, is_json=saved.is_json).replace("\n", newline)
    kept = (
        Counter(words for words, _ in _comments(parse_tree(saved.path, Text.of(text))))
        if comments
        else Counter()
    )
    strays = []
    for words, index in comments:
        kept[words] -= 1
        strays += [words + _owner(saved, index)] * (kept[words] < 0)
    if strays:
        lines = [*[_STRAYS] * (_STRAYS not in text), *strays]
        text += newline * (not text.endswith("\n")) + "".join(line + newline for line in lines)
    return Rewritten(text, len(strays))


def _patched(
    saved: Saved, data: Data, origins: Mapping[int, Pointer] | None, has_comments: bool
) -> str | None:
    tree = saved.tree
    if has_comments and origins is not None:
        tree = _without_headings(saved, set(origins.values()))
    drafts = Drafts()
    draft = drafts.data(tree, tree.root)
    wanted = dict(data)
    for key in wanted.keys() & _NODE_LISTS:
        places = [
            (origins or {}).get(id(one)) if origins is not None else (key, at)
            for at, one in enumerate(data[key])
        ]
        wanted[key] = _members(draft.get(key) or [], data[key], places, keeps_order=has_comments)
    draft.clear()
    draft.update(wanted)
    try:
        return apply_edits(tree.text, drafts.edits()).data.decode(errors="replace")
    except UnpatchableError:
        return None


def _members(old: list[Any], new: list[Any], places: list[Pointer | None], *, keeps_order: bool) -> list[Any]:
    """Put each node into its old object, by which the drafts know it. A move would cost its comments."""
    ranked, last = [], -1
    for node, place in zip(new, places, strict=True):
        if place:
            last = int(place[1])
            if isinstance(old[last], dict) and isinstance(node, dict):
                old[last].clear()
                old[last].update(node)
                node = old[last]
        ranked.append(((last, place is None), node))
    return [node for _, node in (sorted(ranked, key=lambda one: one[0]) if keeps_order else ranked)]


def _without_headings(saved: Saved, lasting: set[Pointer]) -> Tree:
    """The comments above a node that goes would seem to speak of the next one."""
    tree, text, edits = saved.tree, saved.text, []
    for key in _NODE_LISTS:
        listed = tree.root.get(key)
        floor = _key_end(tree, key)
        for position, node in enumerate(listed.written if listed else ()):
            first = line = text.line_of(tree.offset(node.start))
            while text.line(first - 1).lstrip().startswith("#") and first - 1 > text.line_of(
                tree.offset(floor)
            ):
                first -= 1
            if first < line and (key, position) not in lasting:
                edits.append(Edit(Span(tree.path, text.line_start(first), text.line_start(line)), ""))
            floor = node.end
    return parse_tree(tree.path, apply_edits(text, edits)) if edits else tree


def _key_end(tree: Tree, key: str) -> int:
    return tree.root.pairs()[key][0].end if key in tree.root.pairs() else 0


def _comments(tree: Tree) -> Iterator[tuple[str, int]]:
    """Yield each comment with its place. They are what stands between the scalars."""
    start = 0
    for end, following in [*_scalars(tree.root), (len(tree.source), 0)]:
        if tree.source.find("#", start, end) >= 0:
            yield from ((one[0].rstrip(), one.start()) for one in _COMMENT.finditer(tree.source, start, end))
        start = following


def _scalars(node: Node) -> Iterator[tuple[int, int]]:
    if node.text is not None:
        yield node.content_start, node.end
    for inner in node.written:
        yield from _scalars(inner)


def _owner(saved: Saved, index: int) -> str:
    for key in _NODE_LISTS:
        nodes = getattr(saved.spec, key)
        listed, line = saved.tree.root.get(key), saved.tree.source.rfind("\n", 0, index)
        for written, node in zip(listed.written if listed else (), nodes, strict=False):
            if _key_end(saved.tree, key) < line < written.end:
                return f" ({' '.join(node.id.split())})"
    return ""
