"""What a document or a saved Spec says of one endpoint, in one form for all formats."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from unwind_analysis.drift.tree import Node, Tree
from unwind_analysis.shapes.contract import Scheme
from unwind_analysis.text import Span
from unwind_model.spec import AuthLevel

Dialect = Literal["2.0", "3.0", "3.1", "spec"]


class Written(NamedTuple):
    """A node with its file. `key` is the name that it stands under, if it has one."""

    tree: Tree
    node: Node
    key: Node | None = None

    def get(self, name: str) -> "Written | None":
        entry = self.node.pairs().get(name)
        return Written(self.tree, entry[1], entry[0]) if entry else None

    def pairs(self) -> dict[str, "Written"]:
        return {name: Written(self.tree, value, key) for name, (key, value) in self.node.pairs().items()}

    def items(self) -> list["Written"]:
        return [Written(self.tree, one) for one in self.node.items]

    def is_set(self, name: str) -> bool:
        return (self.node.text_at(name) or "").lower() in ("true", "yes", "on")

    @property
    def span(self) -> Span:
        """Its token: a scalar itself, or else its key."""
        return self._span(self.node if self.node.text is not None else self.key or self.node)

    @property
    def key_span(self) -> Span:
        return self._span(self.key or self.node)

    def _span(self, node: Node) -> Span:
        end = node.end if node.text is not None else node.start + 1
        return Span(self.tree.path, self.tree.offset(node.start), self.tree.offset(end))


class PromisedParameter(NamedTuple):
    """`entry` is its item in the list `holder`, and `whole` what that item refers to.

    `owner` is the operation or the path that has the list, if the list may be left out once it is empty.
    """

    name: str
    location: str
    is_required: bool
    schema: Written | None
    whole: Written
    entry: Written
    holder: Written
    confidence: float = 1.0
    owner: Written | None = None


class PromisedPayload(NamedTuple):
    """A body or a response. `is_required` is None where it is not said."""

    whole: Written
    # By media type, which is empty where none is named.
    schemas: dict[str, Written]
    is_required: bool | None = None
    confidence: float = 1.0


class PromisedAccess(NamedTuple):
    """`at` is where it is said, or the operation if it says nothing."""

    auth: AuthLevel
    schemes: tuple[Scheme, ...]
    scopes: tuple[str, ...]
    at: Written


@dataclass(frozen=True, eq=False)
class Promise:
    """`partial` are the parts of the request that may have more than is listed.

    A form's fields in Swagger 2.0 are parameters with the location `formData`. The path's parameters are in
    the path's order, with None for one that is not declared.
    """

    operation: Written
    path_parameters: tuple[PromisedParameter | None, ...]
    parameters: tuple[PromisedParameter, ...]
    body: PromisedPayload | None
    responses: dict[str, PromisedPayload]
    access: PromisedAccess
    partial: frozenset[str] = frozenset()
