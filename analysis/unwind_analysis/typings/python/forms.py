"""Take a Python type apart: what it is once `Annotated`, `Optional`, aliases and quotes are taken off."""

import ast
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Applied,
    Arguments,
    Const,
    Library,
    Unknown,
    Value,
    is_none,
    text_of,
)

ANNOTATED = Library("typing.Annotated")
UNION = "typing.Union"
LITERAL = "typing.Literal"

_SAME_AS_TYPING = ("typing_extensions.", "collections.abc.", "typing.")
_BUILT_IN = {
    **{f"typing.{name}": name.lower() for name in ("List", "Dict", "Set", "FrozenSet", "Tuple", "Type")},
    **dict.fromkeys(("typing.Text", "typing.LiteralString"), "str"),
}
# They say something of a name, and nothing of its values.
_QUALIFIERS = {f"typing.{name}" for name in ("Final", "ClassVar", "ReadOnly", "Required", "NotRequired")}
_MOST_SPELLINGS = 4_096
_ALIASES = ("typing.NewType()", "typing.TypeAliasType()")


class Form(NamedTuple):
    """`base` is a class of the project, a library's value, or unknown. Its `arguments` have no quotes left.

    `name` is a library's path in one spelling: `list` for `typing.List`, and `typing.Union` for `X | Y`.
    `notes` are what `Annotated` adds, the innermost first, and qualifiers such as `NotRequired`.
    """

    base: Value
    name: str = ""
    arguments: tuple[Value, ...] = ()
    notes: tuple[Value, ...] = ()
    is_optional: bool = False

    @property
    def bare(self) -> Value:
        """The type without its notes, and without None."""
        return Applied(self.base, self.arguments) if self.arguments else self.base


def take_apart(vm: Machine, declared: Value) -> Form:
    return _form(unquoted(vm, declared))


def name_of(value: Value) -> str:
    """Return a library's path in the spelling that `Form.name` has, and "" for any other value."""
    return _respelled(value.path) if isinstance(value, Library) else ""


@lru_cache(maxsize=_MOST_SPELLINGS)
def _respelled(path: str) -> str:
    path = path.removeprefix("builtins.")
    start = next((start for start in _SAME_AS_TYPING if path.startswith(start)), None)
    path = f"typing.{path.removeprefix(start)}" if start else path
    return _BUILT_IN.get(path, path)


def quoted_name(declared: Value) -> str | None:
    """Return the first name in quotes, as in `list["Order"]`, for a class that its module never imports."""
    if isinstance(declared, Applied) and name_of(declared.base) != LITERAL:
        return next(filter(None, map(quoted_name, declared.arguments)), None)
    tree = _parsed(text_of(declared) or "")
    while isinstance(tree, ast.Subscript | ast.BinOp):
        tree = tree.slice if isinstance(tree, ast.Subscript) else tree.left
    return ast.unparse(tree).strip("'") if tree else None


def unquoted(vm: Machine, declared: Value, above: frozenset[object] = frozenset()) -> Value:
    """Put types in the place of forward references and aliases. An alias within itself is unknown."""
    vm.budget.step()
    name, given = name_of(declared), arguments_of(declared) or Arguments()
    if name in _ALIASES or name == "typing.ForwardRef()":
        return unquoted(vm, given.at(name in _ALIASES, "value"), above)
    if isinstance(declared, Const) and isinstance(declared.value, str):
        tree, at = _parsed(declared.value), next(iter(declared.sources), None)
        if tree is None or at is None or at in above:
            return Unknown("a type in quotes could not be read")
        return unquoted(vm, vm.eval(_lowered(tree, at), vm.load(vm.module(at.path))), above | {at})
    if not isinstance(declared, Applied):
        return declared
    count = _type_count(declared)
    types = tuple(unquoted(vm, one, above) for one in declared.arguments[:count])
    if isinstance(declared.base, Applied):
        alias = unquoted(vm, declared.base, above)
        return substituted(alias, dict(zip(dict.fromkeys(variables_in(alias)), types, strict=False)))
    return Applied(declared.base, (*types, *declared.arguments[count:]))


def substituted(declared: Value, bindings: Mapping[Value, Value]) -> Value:
    if isinstance(declared, Applied) and bindings:
        return Applied(declared.base, tuple(substituted(one, bindings) for one in declared.arguments))
    return bindings.get(declared, declared)


def variables_in(declared: Value) -> Iterator[Value]:
    if name_of(declared) == "typing.TypeVar()":
        yield declared
    for argument in declared.arguments if isinstance(declared, Applied) else ():
        yield from variables_in(argument)


def _type_count(applied: Applied) -> int:
    """Say how many of the arguments are types, and not values."""
    return {LITERAL: 0, ANNOTATED.path: 1}.get(name_of(applied.base), len(applied.arguments))


def _form(declared: Value) -> Form:
    if not isinstance(declared, Applied) or not declared.arguments:
        base = declared.base if isinstance(declared, Applied) else declared
        return Form(base, name_of(base))
    base, name, arguments = declared.base, name_of(declared.base), declared.arguments
    if name == ANNOTATED.path or name in _QUALIFIERS:
        inner = _form(arguments[0])
        return inner._replace(notes=inner.notes + (arguments[1:] if name == ANNOTATED.path else (base,)))
    if name not in (UNION, "typing.Optional"):
        return Form(base, name, arguments)
    options: list[Value] = []
    is_optional = name != UNION
    for argument in arguments:
        inner = _form(argument)
        is_optional = is_optional or inner.is_optional or is_none(argument)
        if inner.name == UNION and not inner.notes:
            options += inner.arguments
        elif not is_none(argument):
            options.append(argument)
    if len(options) == 1:
        return _form(options[0])._replace(is_optional=is_optional)
    return Form(Library(UNION), UNION, tuple(options), is_optional=is_optional)


def _parsed(text: str) -> ast.expr | None:
    try:
        # A backslash could make Python warn, and no type needs one.
        return None if "\\" in text else ast.parse(f"({text})", mode="eval").body if text else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _lowered(tree: ast.expr, at: ir.Site) -> ir.Node:
    match tree:
        case ast.Name(name):
            return ir.Name(name)
        case ast.Attribute(owner, name):
            return ir.Member(_lowered(owner, at), name)
        case ast.Subscript(owner, key):
            return ir.Index(_lowered(owner, at), _lowered(key, at))
        case ast.Tuple(items) | ast.List(items):
            return ir.ListOf(tuple(_lowered(one, at) for one in items))
        case ast.BinOp(left, ast.BitOr(), right):
            return ir.Operator("|", (_lowered(left, at), _lowered(right, at)))
        case ast.Constant(str() | int() | float() | None as value):
            return ir.Literal(value, at)
        case ast.Constant(value) if value is Ellipsis:
            return ir.Name("Ellipsis")
        case ast.Call(callee, positional, named):
            pairs = (ir.Pair(ir.Literal(one.arg), _lowered(one.value, at)) for one in named if one.arg)
            return ir.Call(_lowered(callee, at), (*(_lowered(one, at) for one in positional), *pairs), at)
    return ir.Opaque("a type in quotes could not be read")
