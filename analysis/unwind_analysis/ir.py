"""The small tree that every language is lowered to.

It holds no positions. A `Site` names a node by its order within its body, and the file's side table turns
that into a span. A function or class holds only the key of its body, which is lowered on first use. So a
body's IR is its own fingerprint: it is equal after a comment, a moved line or an edit in a nested function.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

# The ordinals of the nested bodies that lead from the module, whose key is ().
BodyKey = tuple[int, ...]
Scalar = str | int | float | bool | None

# Names that no program can spell, for what the evaluator and the languages keep in scopes.
THIS = "<this>"
OWNER = "<class>"
IS_ENTRY = "<is entry>"
DECORATED = "<decorated>"
CAUGHT = "<caught>"
# The name of the argument that is a block, in a language whose calls can have one.
BLOCK = "<block>"
# The body of a site that is found in a file's text. Its ordinal is then an offset.
BY_OFFSET: BodyKey = (-1,)


class Site(NamedTuple):
    path: str
    body: BodyKey
    ordinal: int


class Binding(Enum):
    """Which scope an assignment to a name writes."""

    BLOCK = auto()
    FUNCTION = auto()
    MODULE = auto()
    NEAREST = auto()


class Exit(Enum):
    RETURN = auto()
    THROW = auto()
    BREAK = auto()
    CONTINUE = auto()


class Flavor(Enum):
    """How a function receives the object that it was reached through."""

    PLAIN = auto()
    LEXICAL = auto()
    GETTER = auto()
    CACHED = auto()
    STATIC = auto()
    CLASS = auto()
    # It computes a type from other types.
    TYPE = auto()


class Passing(Enum):
    POSITIONAL = auto()
    REST = auto()
    NAMED = auto()
    NAMED_REST = auto()
    # Every positional argument, including those that other parameters take.
    ALL = auto()


class Node:
    __slots__ = ()


Block = tuple[Node, ...]


@dataclass(slots=True)
class Opaque(Node):
    """Syntax that is not modelled, or is broken. Its value is unknown, but a flow makes its `call`."""

    reason: str
    call: Call | None = None


@dataclass(slots=True, eq=False)
class Literal(Node):
    value: Scalar
    at: Site | None = None

    def __eq__(self, other: object) -> bool:
        # 1, 1.0 and True are equal in Python, but print differently into a path.
        return (
            isinstance(other, Literal)
            and type(self.value) is type(other.value)
            and (self.value, self.at) == (other.value, other.at)
        )


@dataclass(slots=True)
class Name(Node):
    name: str
    binding: Binding = Binding.NEAREST


@dataclass(slots=True)
class Super(Node):
    pass


@dataclass(slots=True)
class Member(Node):
    owner: Node
    name: str


@dataclass(slots=True)
class Index(Node):
    owner: Node
    key: Node


@dataclass(slots=True)
class Spread(Node):
    value: Node


@dataclass(slots=True)
class Pair(Node):
    """A named argument or an entry of a map. Without a key, all of the value's entries are spread."""

    key: Node | None
    value: Node


@dataclass(slots=True)
class Call(Node):
    callee: Node
    arguments: Block
    at: Site
    constructs: bool = False
    awaited: bool = False
    decorates: bool = False
    is_statement: bool = False
    # The caller goes on without waiting for it, as with Go's `go`.
    is_spawned: bool = False
    type_arguments: Node | None = None


@dataclass(slots=True)
class Cast(Node):
    value: Node
    full_type: Node


@dataclass(slots=True)
class Decorate(Node):
    decorator: Node
    target: Node
    at: Site


@dataclass(slots=True)
class Template(Node):
    parts: Block


@dataclass(slots=True)
class ListOf(Node):
    items: Block


@dataclass(slots=True)
class MapOf(Node):
    entries: tuple[Pair, ...]


@dataclass(slots=True)
class Collect(Node):
    """A comprehension: the list of what `body` yields."""

    body: Block


@dataclass(slots=True)
class Yield(Node):
    value: Node


@dataclass(slots=True)
class Operator(Node):
    operator: str
    operands: Block


@dataclass(slots=True)
class Logical(Node):
    """`and`, `or`, or `??` for the first operand that is not null."""

    operator: str
    left: Node
    right: Node
    at: Site


@dataclass(slots=True)
class Ternary(Node):
    test: Node
    then: Node
    otherwise: Node
    at: Site


@dataclass(slots=True)
class Function(Node):
    name: str | None
    body: BodyKey
    at: Site
    arity: int
    flavor: Flavor = Flavor.PLAIN
    # Here and below, this lists the decorators as they are written, for a model to read.
    decorators: Node | None = None


@dataclass(slots=True)
class Deferred(Node):
    """An expression that only describes data, such as a schema. It is what its body returns.

    Start-up does not read the body, so an edit within it leaves the routes alone. One that is
    middleware has a `label` to go by.
    """

    body: BodyKey
    at: Site
    label: str | None = None


@dataclass(slots=True)
class Declaration(Node):
    """What reflection tells of a class or a member, in a language whose annotations do not run."""

    annotations: tuple[Call, ...]
    modifiers: frozenset[str]
    parameters: tuple[Field, ...] = ()


@dataclass(slots=True)
class Class(Node):
    name: str | None
    body: BodyKey
    at: Site
    bases: Block
    # Named arguments that are given beside the bases.
    options: tuple[Pair, ...] = ()
    declaration: Declaration | None = None
    decorators: Node | None = None


@dataclass(slots=True)
class Part(Node):
    """One target of an `Unpack`. The key is None for the target that takes the rest."""

    key: Node | None
    target: Node
    default: Node | None = None


@dataclass(slots=True)
class Unpack(Node):
    parts: tuple[Part, ...]
    by_position: bool


@dataclass(slots=True)
class Assign(Node):
    """`at` is the target, where assigning to it exports the value or declares a member.

    Here and below, `annotation` names only the class that matters to start-up, and `full_type` is all of it.
    """

    target: Node
    value: Node
    annotation: Node | None = None
    at: Site | None = None
    full_type: Node | None = None


@dataclass(slots=True)
class Field(Node):
    """A field that a class declares for its instances or, with a `declaration`, any of its members."""

    name: str
    value: Node | None
    annotation: Node | None
    declaration: Declaration | None = None
    full_type: Node | None = None
    at: Site | None = None
    decorators: Node | None = None


@dataclass(slots=True)
class Scoped(Node):
    """Statements with a scope of their own. The value is that of the last one."""

    body: Block
    breakable: bool = False


@dataclass(slots=True)
class If(Node):
    test: Node
    then: Block
    otherwise: Block
    at: Site


@dataclass(slots=True)
class Each(Node):
    target: Node
    source: Node
    body: Block
    at: Site


@dataclass(slots=True)
class While(Node):
    test: Node
    body: Block
    update: Block
    at: Site


@dataclass(slots=True)
class Catch(Node):
    """Without `types`, it catches everything."""

    body: Block
    types: Block = ()
    target: Node | None = None


@dataclass(slots=True)
class Try(Node):
    body: Block
    catches: tuple[Catch, ...]
    final: Block


@dataclass(slots=True)
class Jump(Node):
    exit: Exit
    value: Node | None = None
    at: Site | None = None


class Imported(NamedTuple):
    """What an import binds: a member of the module, or the module itself where `member` is None."""

    member: str | None
    alias: str


@dataclass(slots=True)
class Import(Node):
    """`form` is the language's own word for the kind of import, where it has several."""

    specifier: str
    names: tuple[Imported, ...]
    form: str = ""
    for_effect: bool = False
    types_only: bool = False


@dataclass(slots=True)
class Export(Node):
    """Offer a value under a name. Without a name, offer all that the value, a module, offers."""

    name: str | None
    value: Node
    at: Site | None = None


@dataclass(slots=True)
class Parameter(Node):
    name: str | None
    target: Node
    passing: Passing = Passing.POSITIONAL
    default: Node | None = None
    annotation: Node | None = None
    full_type: Node | None = None
    at: Site | None = None
    decorators: Node | None = None


@dataclass(slots=True)
class Body(Node):
    statements: Block
    parameters: tuple[Parameter, ...] = ()
    returns: Node | None = None
    is_generator: bool = False
    called_names: frozenset[str | None] = frozenset()
    full_type: Node | None = None


def label(node: Node | None) -> str | None:
    """Spell a name, a member or a call briefly, such as `auth.require(…)`."""
    if type(node) is Name:
        return "this" if node.name == THIS else None if node.name.startswith("<") else node.name
    if type(node) is Member:
        return f"{start}.{node.name}" if (start := label(node.owner)) else node.name
    match node:
        case Index(owner, Literal(str() as name)):
            return f"{start}.{name}" if (start := label(owner)) else name
        case Index(owner):
            return f"{start}[…]" if (start := label(owner)) else None
        case Call(callee, arguments):
            return f"{start}({'…' if arguments else ''})" if (start := label(callee)) else None
        case Pair(_, value) | Spread(value) | Cast(value):
            return label(value)
        case Deferred(label=own):
            return own
    return None


def deletion(target: Node) -> Node:
    """Return the operation that removes an entry or a member."""
    match target:
        case Member(owner, name):
            return Operator("delete", (owner, Literal(name)))
        case Index(owner, key):
            return Operator("delete", (owner, key))
    return Literal(True)


def keyword(argument: Node) -> Scalar:
    """Return the name of a named argument."""
    return argument.key.value if isinstance(argument, Pair) and isinstance(argument.key, Literal) else None


def called_name(call: Call) -> str | None:
    """Return the last name of what is called: `get` for `router.get(…)`."""
    callee = call.callee
    if type(callee) is Member or type(callee) is Name:
        return callee.name
    key = callee.key if type(callee) is Index else None
    return key.value if isinstance(key, Literal) and isinstance(key.value, str) else None
