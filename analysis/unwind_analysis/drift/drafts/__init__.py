"""Change a document as data, and get the smallest edits of its text.

`alignment` says which entries stay, go and come; `editor` turns that into changes of the text; `style` spells
what is new as the document would. The result is parsed, and refused unless it reads as the data.
"""

from collections.abc import Callable
from typing import Any

from unwind_analysis.drift.drafts.alignment import is_same, is_untouched
from unwind_analysis.drift.drafts.editor import Editor, UnpatchableError
from unwind_analysis.drift.drafts.lines import Lines
from unwind_analysis.drift.drafts.style import Style
from unwind_analysis.drift.tree import Node, Tree, TreeError, data_of, parse_tree, shallow_data_of
from unwind_analysis.text import Edit, Text, apply_edits

__all__ = ["Drafts", "UnpatchableError"]


class Drafts:
    def __init__(self) -> None:
        # Two documents that share a file each have a tree of it, but the file has one draft.
        self._files: dict[str, tuple[Tree, dict[Node, Any]]] = {}
        # By a file's path, what to do once all else is changed, such as to renew a checksum.
        self.last_steps: dict[str, Callable[[], None]] = {}
        # Edits of files that are not data, which no two fixes may share.
        self.replacements: list[Edit] = []

    def data(self, tree: Tree, node: Node) -> Any:
        """Return the node as data to change. It is the same object each time, however it is reached."""
        first, made = self._files.setdefault(tree.path, (tree, {}))
        return data_of(node if tree is first else _twin(first.root, node), made)

    def edits(self) -> list[Edit]:
        """Return edits that neither overlap nor touch, in order, or raise UnpatchableError."""
        for step in self.last_steps.values():
            step()
        of_data = [edit for tree, made in self._files.values() for edit in _edits(tree, made)]
        return of_data + sorted(self.replacements)


def _edits(tree: Tree, made: dict[Node, Any]) -> list[Edit]:
    touched = [node for node, data in made.items() if not is_untouched(shallow_data_of(node, made), data)]
    if not touched:
        return []
    try:
        return _verified(tree, made, touched, _scope(tree, touched), Style(tree, has_block_scalars=True))
    except UnpatchableError:
        # A new block scalar would take in a deeply indented comment below it.
        return _verified(tree, made, touched, tree.root, Style(tree, has_block_scalars=False))


def _scope(tree: Tree, touched: list[Node]) -> Node:
    """Return the smallest collection that has all the changes strictly inside it, and can be read alone."""
    start, end = min(node.start for node in touched), max(node.end for node in touched)
    scope = tree.root
    while not tree.has_aliases and scope not in touched:
        inner = next((one for one in scope.written if one.start <= start and end <= one.end), None)
        if inner is None or inner in touched:
            break
        scope = inner
    return scope


def _verified(
    tree: Tree, made: dict[Node, Any], touched: list[Node], scope: Node, style: Style
) -> list[Edit]:
    edits = Editor(tree, made, touched, style).edits(scope)
    if not edits:
        return []
    text = apply_edits(tree.text, edits)
    try:
        result = parse_tree(tree.path, text if scope is tree.root else _excerpt(tree, scope, text))
    except TreeError as error:
        raise UnpatchableError(f"{tree.path} would be broken by the change: {error}") from error
    if not is_same(data_of(result.root), data_of(scope, made), _after_merging(tree, made)):
        raise UnpatchableError(f"{tree.path} cannot be changed there without changing another place")
    return edits


def _excerpt(tree: Tree, scope: Node, edited: Text) -> Text:
    """Cut the scope out of the edited text, at its own indentation and with the comments below it."""
    lines = Lines(tree.source)
    margin, end = "", scope.end
    if not scope.is_flow:
        margin, end = lines.margin(scope.content_start), lines.next_token(end)
        end = lines.start(end) if end < len(tree.source) else end
    growth = len(edited.data) - len(tree.text.data)
    return Text(margin.encode() + edited.data[tree.offset(scope.content_start) : tree.offset(end) + growth])


def _after_merging(tree: Tree, made: dict[Node, Any]) -> dict[int, Any]:
    """Return, by their ids, what the mappings with `<<` hold once the changes to its sources reach them."""
    settled: dict[int, Any] = {}
    for node in sorted(made, key=lambda node: node.end) if "<<" in tree.source else ():
        if sources := [data_of(one, made) for one in reversed(node.merged())]:
            own = {(key.alias_of or key).text for key in node.written[::2]}
            before = shallow_data_of(node, made)
            inherited = {k: v for one in sources for k, v in settled.get(id(one), one).items()}
            settled[id(made[node])] = {
                k: v for k, v in inherited.items() if k in made[node] or k not in before
            } | {
                name: value
                for name, value in made[node].items()
                if name in own or name not in before or not is_same(before[name], value)
            }
    return settled


def _twin(root: Node, node: Node) -> Node:
    """Find the node in another tree of the same text."""
    while (root.start, root.end, root.is_list) != (node.start, node.end, node.is_list):
        inner = next((one for one in root.written if one.start <= node.start and node.end <= one.end), None)
        if inner is None:
            raise UnpatchableError("the file has changed since it was read")
        root = inner
    return root
