"""Run a kit's templates: they reach only the kit's files and the design, and they always end.

Whatever a template makes of the Spec's text is still the Spec's text, until a helper has quoted it.
"""

import dataclasses
import functools
import math
import posixpath
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from typing import Any

from jinja2 import FunctionLoader, StrictUndefined, Template, Undefined, nodes
from jinja2.exceptions import SecurityError
from jinja2.filters import make_attrgetter
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer
from pydantic import BaseModel

from unwind_play.design.names import Name, SpecText
from unwind_play.design.nodes import Operation
from unwind_play.kits.kit import Kit
from unwind_play.kits.quoting import comment, quoted

MOST_CHARACTERS = 20_000_000
_MOST_STEPS = 2_000_000
# A scan lifts Python's own limit so far that a template could overflow the C stack first.
_MOST_FRAMES = 800
_CHARACTERS_A_STEP = 1000
_WIDEST = 10_000
_LARGEST_NUMBER = 2**256
_WIDE_FORMAT = re.compile(r"%[^a-zA-Z%]*(\d{5}|\*)|\{[^}]*:[^}]*(\d{5}|\{)")
_PADDING = ("center", "ljust", "rjust", "zfill", "expandtabs", "indent", "batch", "slice", "tojson", "round")
# These can give as much as the product of their arguments' lengths.
_MULTIPLYING = ("replace", "join", "indent", "wordwrap")
_LARGEST_PRODUCT = 500_000_000
# These give what they were given, so each text keeps its own mark.
_CHOOSING = ("default", "d", "first", "last", "min", "max", "map", "attr", "get")


class Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("+", "*", "**", "%"))

    def __init__(self, kit: Kit, shared: Mapping[str, Any]) -> None:
        super().__init__(
            loader=FunctionLoader(self._load),
            undefined=StrictUndefined,
            finalize=self._printable,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            optimized=False,
            auto_reload=False,
        )
        self._kit = kit
        self._steps = 0
        self._helpers = {id(one) for one in shared.values() if callable(one)}
        self.inline = functools.cache(self.from_string)
        del self.globals["lipsum"], self.filters["random"]
        self.globals.update(shared)
        own: dict[str, Callable[..., str]] = {
            "_joined": lambda parts: "".join(map(str, parts)),
            "_sliced": lambda whole, *at: whole[slice(*at)],
        }
        self.filters = {name: self._watched(name, one) for name, one in (self.filters | own).items()}
        self.filters |= {"quoted": quoted, "comment": comment, "join": self._join, "_counted": self._counted}

    def run(self, template: Template, values: Mapping[str, Any]) -> str:
        self._steps = 0
        return self.concat(template.generate(values))

    def concat(self, parts: Iterable[str]) -> str:
        """Jinja joins the output of each macro and block here too."""
        kept, size = [], 0
        for part in parts:
            if (size := size + len(part)) > MOST_CHARACTERS:
                raise SecurityError(f"it writes more than {MOST_CHARACTERS:,} characters")
            kept.append(part)
        self._step(size // _CHARACTERS_A_STEP)
        return "".join(kept)

    def join_path(self, template: str, parent: str) -> str:
        """A name is looked for beside the template that uses it, in `templates/`, and from the kit's root."""
        _require_room_on_the_stack()
        places = (posixpath.dirname(parent or ""), "templates", "", "recipes")
        paths = (posixpath.normpath(posixpath.join(one, template)) for one in places)
        return next((one for one in paths if self._load(one)), template)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # A pydantic model has methods that read files and unpickle.
        if isinstance(obj, BaseModel):
            return attr in type(obj).model_fields or attr in (obj.model_extra or ())
        return not isinstance(obj, type) and super().is_safe_attribute(obj, attr, value)

    def getattr(self, obj: Any, attribute: str) -> Any:
        return _reached(obj, attribute, super().getattr(obj, attribute))

    def getitem(self, obj: Any, argument: Any) -> Any:
        return _reached(obj, argument, super().getitem(obj, argument))

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._step()
        _require_room_on_the_stack()
        if id(function) in self._helpers or isinstance(function, Macro | LoopContext | type):
            return super().call(context, function, *args, **kwargs)
        owner = getattr(getattr(function, "__wrapped__", function), "__self__", None)
        given = {key: one for key, one in kwargs.items() if key not in ("_loop_vars", "_block_vars")}
        if not isinstance(owner, str | int | bytes):
            return super().call(context, function, *args, **kwargs)
        run = functools.partial(super().call, context)
        return self._apply(
            function.__name__, lambda _, *a, **k: run(function, *a, **k), (owner, *args), given
        )

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        for one, times in ((left, right), (right, left)):
            if operator == "*" and isinstance(one, Sized) and isinstance(times, int):
                _within(len(one) * times, MOST_CHARACTERS)
            elif isinstance(one, int):
                _within(abs(one), _WIDEST if operator == "**" else _LARGEST_NUMBER)
        name = "format" if operator == "%" else operator
        return self._apply(name, self.binop_table[operator], (left, right), {})

    def _generate(self, source: nodes.Template, *args: Any, **kwargs: Any) -> str:
        _Watcher().visit(source).set_environment(self)
        return super()._generate(source, *args, **kwargs)

    def _load(self, path: str) -> tuple[str, str, None] | None:
        source = None if path.startswith("fixtures/") else self._kit.source_of(path)
        return (source.text(path), source.name_of(path), None) if source else None

    def _watched(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def watched(*args: Any, **kwargs: Any) -> Any:
            return self._apply(name, function, args, kwargs)

        return watched

    def _apply(
        self, name: str, function: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]
    ) -> Any:
        args = tuple(
            list(one) if isinstance(one, Iterator) and not isinstance(one, LoopContext) else one
            for one in args
        )
        given = (*args, *kwargs.values())
        if name in _PADDING:
            _within(max((abs(one) for one in given[1:] if isinstance(one, int)), default=0), _WIDEST)
        if name.startswith("format") and isinstance(args[0], str) and _WIDE_FORMAT.search(args[0]):
            raise SecurityError("a format is too wide")
        if name in _MULTIPLYING:
            sizes = sorted(len(one) for one in given if isinstance(one, Sized))
            _within(math.prod(sizes[-2:]), _LARGEST_PRODUCT)
        result = function(*args, **kwargs)
        size = len(result) if isinstance(result, str | bytes | list | tuple) else 0
        _within(size, MOST_CHARACTERS)
        self._step(1 + size // _CHARACTERS_A_STEP)
        # Jinja passes some filters its own context first.
        subject = next(one for one in args if not isinstance(one, Sandbox | Context | nodes.EvalContext))
        is_made = isinstance(result, str) or isinstance(subject, str)
        return _marked(result) if is_made and name not in _CHOOSING and _holds_spec_text(given) else result

    def _join(self, items: Iterable[Any], d: str = "", attribute: str | None = None) -> Any:
        """Jinja's own picks the attribute out of the sandbox's sight. The parameters are named as its are."""
        picked = items if attribute is None else map(make_attrgetter(self, attribute), items)
        return self._apply("join", lambda parts, _: self.concat(_between(d, parts)), (list(picked), d), {})

    def _counted(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in map(SpecText, items) if isinstance(items, SpecText) else items:
            self._step()
            yield item

    def _step(self, count: int = 1) -> None:
        self._steps += count
        if self._steps > _MOST_STEPS:
            raise SecurityError(f"it takes more than {_MOST_STEPS:,} steps")

    def _printable(self, value: Any) -> Any:
        if isinstance(value, SpecText):
            raise SecurityError(
                "it prints text from the Spec as it is; pass it through `quoted` or `comment`"
            )
        if isinstance(value, Name):
            raise TypeError("it prints a name without a casing; add .snake, .kebab, .camel or .pascal")
        if not isinstance(value, str | int | float | Undefined):
            raise TypeError(f"it prints a {type(value).__name__}, which is no text or number")
        return value


class _Watcher(NodeTransformer):
    """It turns what Jinja would compile to bare Python into filters, which the sandbox sees."""

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        self.generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = _filter(node.iter, "_counted")
        elif isinstance(node, nodes.Concat):
            return _filter(nodes.List(node.nodes, lineno=node.lineno), "_joined")
        elif isinstance(node, nodes.Getitem) and isinstance(at := node.arg, nodes.Slice):
            return _filter(
                node.node, "_sliced", *(one or nodes.Const(None) for one in (at.start, at.stop, at.step))
            )
        return node


def _filter(value: nodes.Node, name: str, *arguments: nodes.Node) -> nodes.Filter:
    return nodes.Filter(value, name, list(arguments), [], None, None, lineno=value.lineno)


def _between(separator: str, parts: Iterable[Any]) -> Iterator[str]:
    return (f"{separator if position else ''}{one}" for position, one in enumerate(parts))


def _require_room_on_the_stack() -> None:
    with suppress(ValueError):
        sys._getframe(_MOST_FRAMES)
        raise RecursionError


def _within(size: int, limit: int) -> None:
    if size > limit:
        raise SecurityError("it makes a text, a list or a number that is too large")


def _reached(owner: Any, key: Any, value: Any) -> Any:
    is_the_specs = isinstance(owner, BaseModel) or (isinstance(owner, Operation) and key == "data")
    return _marked(value) if is_the_specs or isinstance(owner, SpecText) else value


def _marked(value: Any) -> Any:
    if isinstance(value, dict):
        return {_marked(key): _marked(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [_marked(one) for one in value]
    return SpecText(value) if isinstance(value, str) else value


def _holds_spec_text(value: Any) -> bool:
    """A node's `repr` shows the Spec's text too."""
    if isinstance(value, dict):
        return _holds_spec_text(list(value.items()))
    if isinstance(value, list | tuple):
        return any(map(_holds_spec_text, value))
    is_node = dataclasses.is_dataclass(value) and not isinstance(value, Name)
    return is_node or isinstance(value, SpecText | BaseModel)
