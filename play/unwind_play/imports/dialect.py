"""What imports have in common across languages, and what each language must say of its own."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from unwind_analysis.text import Text


class Binding(NamedTuple):
    """One thing that a statement imports. `form` is the language's own word for the kind of statement."""

    form: str
    module: str
    name: str = ""
    alias: str = ""
    is_type: bool = False

    @property
    def local(self) -> str:
        """The name that code knows it by, if that is known."""
        return self.alias or self.name.strip("*")

    @property
    def is_exclusive(self) -> bool:
        """Whether no other import may give its name. Python's `import a.b` and `import a.c` both give `a`."""
        return bool(self.local) and not self.module.startswith(f"{self.local}.")


class Statement(NamedTuple):
    node: Node
    bindings: tuple[Binding, ...]


class Dialect(ABC):
    # Whether a blank line stands between the sections that `rank` gives.
    parts_sections: ClassVar[bool] = False
    # The node types that come before the first import.
    preamble: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, path: str, text: Text, root: Node, width: int | None = None) -> None:
        self.path = path
        self.text = text
        self.root = root
        self.width = width

    @abstractmethod
    def bindings(self, node: Node) -> tuple[Binding, ...]:
        """Return nothing for a statement that is no import."""

    @abstractmethod
    def spell(self, bindings: Sequence[Binding]) -> str:
        """Write one statement."""

    def rank(self, binding: Binding) -> tuple[int, str]:
        """Return its section, and what it is sorted by there."""
        return 0, binding.module

    def joins(self, binding: Binding, others: Sequence[Binding]) -> bool:
        """Say whether it can go into the statement that has the others."""
        return False

    def moved(self, binding: Binding, source: str) -> Binding:
        """Return what names the same module here as `binding` does in the file `source`."""
        return binding

    def spell_beside(self, bindings: Sequence[Binding], neighbour: Node) -> str:
        return self.spell(bindings)

    def is_import(self, node: Node) -> bool:
        return not node.has_error and bool(self.bindings(node))

    def is_preamble(self, node: Node) -> bool:
        return node.type in self.preamble

    def statements(self, *, only_leading: bool = False) -> Iterator[Statement]:
        for node in self.root.named_children:
            if not node.has_error and (bindings := self.bindings(node)):
                yield Statement(node, bindings)
            elif only_leading and not node.type.endswith("comment") and not self.is_preamble(node):
                return

    def first_line(self) -> int:
        """Return the line for a file's first import. A comment right above code stays with that code."""
        line, nodes = 0, self.root.named_children
        for node, after in zip(nodes, [*nodes[1:], None], strict=False):
            last = self.text.line_of(node.end_byte - 1)
            is_comment = node.type.endswith("comment")
            if not is_comment and not self.is_preamble(node):
                break
            stands_apart = after is None or self.text.line_of(after.start_byte) > last + 1
            if not is_comment or stands_apart or self.source(node).startswith(("#!", "# frozen_", "# -*-")):
                line = last + 1
        return line

    def source(self, node: Node | None) -> str:
        return self.text.slice(node.start_byte, node.end_byte) if node else ""

    def field(self, node: Node, name: str) -> str:
        return self.source(node.child_by_field_name(name))
