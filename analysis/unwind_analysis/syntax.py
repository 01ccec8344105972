"""A parsed file: its bodies, lowered on first use, and the side table from sites to syntax nodes."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache, cached_property
from typing import ClassVar, NamedTuple, cast

from tree_sitter import Language, Node, Parser, Tree
from tree_sitter_language_pack import SupportedLanguage, get_language

from unwind_analysis import ir
from unwind_analysis.limits import MAX_SYNTAX_DEPTH
from unwind_analysis.text import Span, Text

_LOG_LEVELS = frozenset(
    {"debug", "info", "log", "warn", "warning", "error", "exception", "critical", "fatal"}
)
_LOGGER = re.compile(r"(console|\b_?log|logger|logging)(\(…?\))?$", re.IGNORECASE)
_NAME_BYTE = re.compile(rb"[\w$]")
_LONE_CARRIAGE_RETURN = re.compile(rb"\r(?!\n)")


class CallLayout(NamedTuple):
    """Where the parts of `receiver.name(arguments)` are."""

    whole: Span
    name: Span
    receiver: Span | None
    arguments: tuple[Span, ...]


class Grammar(ABC):
    """What the engine needs to know of one language's syntax."""

    suffixes: ClassVar[tuple[str, ...]]
    line_comment: ClassVar[str]
    # The node types whose children are statements, and those that are functions.
    block_types: ClassVar[frozenset[str]]
    function_types: ClassVar[frozenset[str]]
    # Valid syntax that tree-sitter's grammar rejects. Blanking group 1 makes it parse.
    gaps: ClassVar[tuple[re.Pattern[bytes], ...]] = ()
    # Whether a function's or a class's IR follows from its own text, whatever stands around it.
    has_closed_bodies: ClassVar[bool] = False

    @abstractmethod
    def parser_name(self, path: str) -> str: ...

    @abstractmethod
    def lowering(self, path: str, key: ir.BodyKey, source: bytes) -> Lowering: ...

    @abstractmethod
    def call_parts(self, call: Node) -> tuple[Node, Node | None, list[Node]]:
        """Return a call's name, receiver and arguments."""

    @abstractmethod
    def function_name(self, function: Node) -> Node | None:
        """Return the name under which a function or class is declared."""

    @abstractmethod
    def imports_package(self, source: bytes, package: str) -> bool:
        """Say, without parsing, whether the source seems to import a package."""

    def breaks_declaration(self, tree: Tree, error: Span) -> bool:
        """Say whether a syntax error is in a declaration, where frameworks find routes by reflection."""
        return False

    def parse(self, path: str, text: Text) -> Tree:
        parser = Parser(_language(self.parser_name(path)))
        source = _LONE_CARRIAGE_RETURN.sub(b"\n", text.data) if b"\r" in text.data else text.data
        tree = parser.parse(source)
        if not tree.root_node.has_error:
            return tree
        mended = self.mended(source, _error_nodes(tree.root_node))
        return tree if mended == source else parser.parse(mended)

    def mended(self, source: bytes, errors: Iterable[Node]) -> bytes:
        """Respell valid syntax that the grammar rejects, keeping each offset."""
        for gap in self.gaps:
            source = gap.sub(_blank_first_group, source)
        return source


class Lowering(ABC):
    """Turns one body into IR, and collects its side tables on the way.

    A method named `on_<node type>` lowers that type of node. All other types become `Opaque`.
    """

    handlers: ClassVar[dict[str, Callable[..., ir.Node]]]
    body: ir.Body
    # How many of the nested bodies are in `body`.
    nested_count: int

    def __init_subclass__(cls) -> None:
        cls.handlers = {name[3:]: getattr(cls, name) for name in dir(cls) if name.startswith("on_")}

    def __init__(self, path: str, key: ir.BodyKey, source: bytes) -> None:
        self.path = path
        self.key = key
        self.source = source
        self.nodes: list[Node] = []
        self.nested: list[Node] = []
        self.calls: list[ir.Call] = []
        self._omitted: list[Node] = []
        self._depth = 0
        self.is_too_deep = False

    @abstractmethod
    def lower_body(self, node: Node) -> ir.Body:
        """Lower a module, a function or a class."""

    @abstractmethod
    def statement(self, node: Node) -> ir.Block: ...

    def lower(self, node: Node | None) -> ir.Node:
        if node is None:
            return ir.Opaque("the code is incomplete")
        handler = self.handlers.get(node.type)
        if handler is None:
            return ir.Opaque("the code has a syntax error" if node.is_error else "it is computed at run time")
        if self._depth >= MAX_SYNTAX_DEPTH:
            return self.too_deep()
        self._depth += 1
        lowered = handler(self, node)
        self._depth -= 1
        return lowered

    def too_deep(self) -> ir.Node:
        self.is_too_deep = True
        return ir.Opaque(f"the code is nested more than {MAX_SYNTAX_DEPTH} deep")

    def block(self, nodes: list[Node]) -> ir.Block:
        """Lower statements. Those that error recovery put into an error node still count."""
        if self._depth >= MAX_SYNTAX_DEPTH:
            return (self.too_deep(),)
        self._depth += 1
        lowered: list[ir.Node] = []
        for node in nodes:
            statements = self.block(children(node)) if node.is_error else self.statement(node)
            if not statements and node.type in _OMITTED:
                self._omitted.append(node)
            lowered += (statement for statement in statements if not _only_logs(statement))
        self._depth -= 1
        for statement in lowered:
            if isinstance(statement, ir.Call):
                statement.is_statement = True
        return tuple(lowered)

    @cached_property
    def omitted_calls(self) -> list[ir.Call]:
        """Their sites and bodies are numbered after all others, so asking for them changes no IR."""
        own, self.calls = self.calls, []
        for expression in (one for node in self._omitted for one in children(node)):
            self.lower(expression)
        found, self.calls = self.calls, own
        return found

    def field(self, node: Node, name: str) -> ir.Node:
        return self.lower(node.child_by_field_name(name))

    def optional_field(self, node: Node, name: str) -> ir.Node | None:
        child = node.child_by_field_name(name)
        return None if child is None else self.lower(child)

    def text(self, node: Node | None) -> str:
        return "" if node is None else self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def number(self, node: Node, *, is_integer: bool) -> ir.Node:
        try:
            return ir.Literal(int(self.text(node), 0) if is_integer else float(self.text(node)))
        except ValueError:
            return ir.Opaque("it is computed at run time")

    def field_text(self, node: Node, name: str) -> str:
        return self.text(node.child_by_field_name(name))

    def site(self, node: Node) -> ir.Site:
        self.nodes.append(node)
        return ir.Site(self.path, self.key, len(self.nodes) - 1)

    def nest(self, node: Node) -> ir.BodyKey:
        self.nested.append(node)
        return (*self.key, len(self.nested) - 1)

    def call(self, node: Node, callee: ir.Node, arguments: ir.Block) -> ir.Call:
        call = ir.Call(callee, arguments, self.site(node))
        self.calls.append(call)
        return call

    def decorate(self, expression: Node | None, target: ir.Node) -> ir.Node:
        decorator = self.lower(expression)
        if isinstance(decorator, ir.Call):
            decorator.decorates = True
        return ir.Decorate(decorator, target, self.site(expression)) if expression else target


class Unit:
    """One version of one source file."""

    def __init__(self, path: str, text: Text, grammar: Grammar) -> None:
        self.path = path
        self.text = text
        self.grammar = grammar
        # What has been worked out about this version, by whoever asked.
        self.answers: dict[Hashable, object] = {}
        self._lowered: dict[ir.BodyKey, Lowering] = {}
        self._names: dict[ir.Site, Span] = {}
        self._layouts: dict[ir.Site, CallLayout] = {}
        # The last version's IR by the source of its outermost bodies, and what this one has taken over.
        self._earlier: dict[bytes | None, dict[ir.BodyKey, ir.Body]] = {}
        self._taken_over: dict[ir.BodyKey, ir.Body] = {}

    @cached_property
    def tree(self) -> Tree:
        return self.grammar.parse(self.path, self.text)

    @cached_property
    def errors(self) -> tuple[Span, ...]:
        """The syntax errors. A tree that is parsed only for this is not kept."""
        tree = self.__dict__.get("tree") or self.grammar.parse(self.path, self.text)
        return tuple(self._span(node) for node in _error_nodes(tree.root_node))

    def follow(self, earlier: Unit) -> None:
        """Keep the IR of the functions and classes that an edit has left as they were."""
        own = {key: one.body for key, one in earlier._lowered.items() if key}
        for key, body in (own | earlier._taken_over).items() if self.grammar.has_closed_bodies else ():
            if source := earlier._outermost_source(key):
                self._earlier.setdefault(source, {})[key] = body

    def body(self, key: ir.BodyKey) -> ir.Body | None:
        if self._earlier and key and (known := self._earlier.get(self._outermost_source(key), {}).get(key)):
            self._taken_over[key] = known
            return known
        lowered = self._lower(key)
        return lowered.body if lowered else None

    def is_too_deep(self, keys: tuple[ir.BodyKey, ...]) -> bool:
        """Say whether a part of one of these bodies was left out for its depth."""
        return any(lowered.is_too_deep for lowered in map(self._lower, keys) if lowered)

    def calls_near(self, offsets: Iterable[int]) -> Iterator[ir.Call]:
        """Yield the calls of each body that holds one of the offsets, lowering only those bodies."""
        for key in self.bodies_at(offsets):
            yield from self._lowered[key].calls

    def written_calls(self, key: ir.BodyKey) -> list[ir.Call]:
        """Return a body's calls, with those of the statements that its IR leaves out."""
        lowered = self._lower(key)
        return [*lowered.calls, *lowered.omitted_calls] if lowered else []

    def bodies_at(self, offsets: Iterable[int]) -> list[ir.BodyKey]:
        return sorted(set(map(self._body_at, offsets)))

    def body_start(self, key: ir.BodyKey) -> int:
        node = self._body_node(key)
        return node.start_byte if node else 0

    def find_word(self, word: str, limit: int | None = None) -> list[int]:
        """Return the offsets at which a name stands on its own."""
        data, wanted = self.text.data, word.encode(errors="replace")
        offsets: list[int] = []
        start = data.find(wanted)
        while start >= 0 and len(offsets) != limit:
            end = start + len(wanted)
            if not _NAME_BYTE.search(data[max(start - 1, 0) : start] + data[end : end + 1]):
                offsets.append(start)
            start = data.find(wanted, end + 1)
        return offsets

    def body_name(self, key: ir.BodyKey) -> str | None:
        node = self._body_node(key)
        name = self.grammar.function_name(node) if node and key else None
        return self.text.slice(name.start_byte, name.end_byte) if name else None

    def has_site(self, site: ir.Site) -> bool:
        lowered = self._lower(site.body)
        return lowered is not None and site.ordinal < len(lowered.nodes)

    def span(self, site: ir.Site) -> Span:
        return self._span(self._node(site))

    def name_span(self, function: ir.Site) -> Span:
        """Return where a function or class is named or, if it has no name, the place where it starts."""
        if function not in self._names:
            node = self._node(function)
            name = self.grammar.function_name(node)
            self._names[function] = (
                self._span(name) if name else Span(self.path, node.start_byte, node.start_byte)
            )
        return self._names[function]

    def call_layout(self, site: ir.Site) -> CallLayout:
        if site not in self._layouts:
            node = self._node(site)
            name, receiver, arguments = self.grammar.call_parts(node)
            self._layouts[site] = CallLayout(
                self._span(node),
                self._span(name),
                self._span(receiver) if receiver else None,
                tuple(map(self._span, arguments)),
            )
        return self._layouts[site]

    def called_span(self, site: ir.Site) -> Span:
        """Return the name in what is lowered to a call, which may be an operator or a literal."""
        return self._span(self.grammar.call_parts(self._node(site))[0])

    def statement_at(self, start: int, end: int) -> Span:
        """Return the innermost statement that holds the range."""
        node = self.tree.root_node.descendant_for_byte_range(start, end) or self.tree.root_node
        while node.parent is not None and node.parent.type not in self.grammar.block_types:
            node = node.parent
        return self._span(node)

    def statements_in(self, start: int, end: int) -> Span | None:
        """Widen a range to the whole statements, all of one block, that it touches."""
        node = self.tree.root_node.descendant_for_byte_range(start, end)
        if node is None:
            return None
        if node.type not in self.grammar.block_types:
            return self.statement_at(start, end)
        inside = [c for c in node.named_children if c.end_byte > start and c.start_byte < end]
        return Span(self.path, inside[0].start_byte, inside[-1].end_byte) if inside else None

    def function_name_at(self, offset: int) -> str | None:
        """Return the name of the innermost named function around the offset."""
        node = self.tree.root_node.descendant_for_byte_range(offset, offset)
        while node is not None:
            if node.type in self.grammar.function_types and (name := self.grammar.function_name(node)):
                return self.text.slice(name.start_byte, name.end_byte)
            node = node.parent
        return None

    def is_in_string(self, offset: int) -> bool:
        node = self.tree.root_node.descendant_for_byte_range(offset, offset + 1)
        return node is not None and node.type in _STRING_CONTENT

    def is_in_comment(self, offset: int) -> bool:
        node = self.tree.root_node.descendant_for_byte_range(offset, offset + 1)
        return node is not None and node.type.endswith("comment")

    def _span(self, node: Node) -> Span:
        return Span(self.path, node.start_byte, node.end_byte)

    def _node(self, site: ir.Site) -> Node:
        lowered = self._lower(site.body)
        assert lowered, "a site outlived the body that it was read from"
        return lowered.nodes[site.ordinal]

    def _body_node(self, key: ir.BodyKey) -> Node | None:
        if not key:
            return self.tree.root_node
        parent = self._lower(key[:-1])
        return parent.nested[key[-1]] if parent and key[-1] < len(parent.nested) else None

    def _outermost_source(self, key: ir.BodyKey) -> bytes | None:
        """With a syntax error it has none, since the recovery depends on what stands around it."""
        node = self._body_node(key[:1])
        if node is None or node.has_error:
            return None
        return self.text.data[node.start_byte : node.end_byte]

    def _lower(self, key: ir.BodyKey) -> Lowering | None:
        if key not in self._lowered:
            node = self._body_node(key)
            if node is None:
                return None
            lowering = self.grammar.lowering(self.path, key, self.text.data)
            lowering.body = lowering.lower_body(node)
            lowering.body.called_names = frozenset(map(ir.called_name, lowering.calls))
            lowering.nested_count = len(lowering.nested)
            self._lowered[key] = lowering
        return self._lowered[key]

    def _body_at(self, offset: int) -> ir.BodyKey:
        key: ir.BodyKey = ()
        while (lowered := self._lower(key)) and len(key) < MAX_SYNTAX_DEPTH:
            nested = lowered.nested[: lowered.nested_count]
            holders = (n for n, node in enumerate(nested) if _body_holds(node, offset))
            ordinal = next(holders, None)
            if ordinal is None:
                break
            key = (*key, ordinal)
        return key


_OMITTED = frozenset({"assert_statement", "defer_statement"})
_STRING_CONTENT = frozenset({"string_content", "string_fragment", "jsx_text"})


def children(node: Node | None) -> list[Node]:
    """Return the named children, without comments and line continuations."""
    if node is None:
        return []
    return [child for child in node.named_children if not child.is_extra or child.is_error]


def first_child(node: Node | None) -> Node | None:
    return next(iter(children(node)), None)


@cache
def _language(name: str) -> Language:
    return get_language(cast(SupportedLanguage, name))


def _only_logs(statement: ir.Node) -> bool:
    """Following `logger.info(…)` would load a project's whole logging set-up, for nothing."""
    match statement:
        case ir.Call(ir.Member(receiver, level)) if level in _LOG_LEVELS:
            return _LOGGER.search(ir.label(receiver) or "") is not None
    return False


def _blank_first_group(match: re.Match[bytes]) -> bytes:
    start, end = (offset - match.start() for offset in match.span(1))
    return match.group()[:start] + re.sub(rb"[^\n]", b" ", match.group(1)) + match.group()[end:]


def _body_holds(node: Node, offset: int) -> bool:
    if not node.start_byte <= offset < node.end_byte:
        return False
    body = node.child_by_field_name("body")
    return body is None or body.start_byte <= offset


def _error_nodes(root: Node) -> Iterator[Node]:
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        faulty = [] if node.is_error else [child for child in node.children if child.has_error]
        if faulty:
            pending.extend(reversed(faulty))
        else:
            yield node
