"""Uber's fx and dig, which call constructors with what other constructors return, matched by type."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Closure,
    Const,
    Handler,
    Lazy,
    Library,
    Native,
    Obj,
    Seq,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.languages.go.structs import NilInterface

_FX, _DIG = "go.uber.org/fx", "go.uber.org/dig"

# Calls a function of the project as a call in its text would.
Caller = Callable[[Machine, Closure | Bound, Arguments], Value]


@dataclass(slots=True, eq=False)
class _Annotated(Value):
    """A function, the interfaces that it provides in place of its own type, and its tags."""

    target: Value
    interfaces: tuple[Value, ...] = ()
    result_tag: str = ""
    parameter_tags: tuple[str, ...] = ()


@dataclass(slots=True, eq=False)
class _Option(Value):
    verb: str
    values: list[Value]


class _Container(Native):
    """It is also the `fx.Lifecycle` of its application."""

    def __init__(self, caller: Caller) -> None:
        super().__init__()
        self._caller = caller
        # By type, and then by the tag that names the value or its group.
        self._provided: defaultdict[Hashable, dict[str, list[Lazy]]] = defaultdict(dict)
        self._hooks: list[Value] = []

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "Provide":
                return Builtin(lambda _, given: self._provide(vm, _annotate(vm, given)))
            case "Invoke":
                return Builtin(lambda _, given: self._call(vm, given.at(0)))
            case "Append":
                return Builtin(self._add_hook)
        return None

    def start(self, vm: Machine, given: Arguments) -> Value:
        self._add(f"{_FX}.Lifecycle", "", lambda: self)
        invoked = self._apply(vm, given.positional)
        for function in invoked:
            self._call(vm, function)
        for hook in self._hooks:
            self._call(vm, hook)
        return Library(f"{_FX}.New()")

    def _apply(self, vm: Machine, options: list[Value]) -> list[Value]:
        """Return the functions to invoke. Those of modules come before their parent's own."""
        inner: list[Value] = []
        own: list[Value] = []
        for option in options:
            match option:
                case _Option("Provide", values):
                    for value in values:
                        self._provide(vm, value)
                case _Option("Supply", values):
                    for value in values:
                        if isinstance(value, Obj) and value.cls:
                            self._add(value.cls, "", partial(lambda one: one, value))
                case _Option("Invoke", values):
                    own += values
                case _Option(verb, values):
                    (inner if verb == "Module" else own).extend(self._apply(vm, values))
        return inner + own

    def _add_hook(self, vm: Machine, given: Arguments) -> Value:
        hook = given.at(0)
        self._hooks.append(vm.member(hook, "OnStart") if isinstance(hook, Obj) else hook)
        return NONE

    def _add(self, kind: Hashable, tag: str, compute: Callable[[], Value]) -> None:
        self._provided[kind].setdefault(tag, []).append(Lazy(compute))

    def _provide(self, vm: Machine, value: Value) -> Value:
        annotated = _annotated(value)
        function = annotated.target.function if isinstance(annotated.target, Bound) else annotated.target
        body = isinstance(function, Closure) and vm.sources.body(function.node.at.path, function.node.body)
        if not isinstance(function, Closure) or not body or not body.returns:
            return NONE
        made = partial(_forced, vm, Lazy(lambda: vm.each(self._call(vm, annotated), _without_error)))
        for kind in annotated.interfaces or (vm.eval(body.returns, function.scope),):
            self._add(_key(kind), annotated.result_tag, made)
        return NONE

    def _call(self, vm: Machine, value: Value) -> Value:
        annotated = _annotated(value)
        callee = annotated.target
        if not isinstance(callee, Closure | Bound):
            return _not_provided()
        function = callee.function if isinstance(callee, Bound) else callee
        body = vm.sources.body(function.node.at.path, function.node.body) or ir.Body(())
        tags = iter(annotated.parameter_tags)
        passed = [
            self._resolve(vm, vm.eval(one.annotation, function.scope) if one.annotation else NONE, tag)
            for one in body.parameters[isinstance(callee, Bound) :]
            if (tag := next(tags, "")) or one.passing is ir.Passing.POSITIONAL
        ]
        return self._caller(vm, callee, Arguments(passed))

    def _resolve(self, vm: Machine, kind: Value, tag: str | None) -> Value:
        """A field's tag is not known, so the field gets a value only if its type has a single tag."""
        if isinstance(kind, Class) and _is_parameter_struct(vm, kind):
            fields = ((one.name, one.annotation) for one in kind.fields if one.annotation)
            slots: dict[Hashable, Value] = {
                name: Lazy(partial(self._resolve, vm, vm.eval(annotation, kind.scope), None))
                for name, annotation in fields
            }
            return Obj(kind, slots=slots)
        by_tag = self._provided[_key(kind)]
        if tag is None:
            tag = next(iter(by_tag)) if len(by_tag) == 1 else None
        providers = [] if tag is None else by_tag.get(tag, [])
        if tag and tag.startswith("group:") and providers:
            return Seq([_forced(vm, one) for one in providers])
        return _forced(vm, providers[0]) if len(providers) == 1 else _not_provided()


def functions(caller: Caller) -> dict[str, Handler]:
    options = ("Provide", "Supply", "Invoke", "Options", "Module", "As", "ResultTags", "ParamTags")
    return {
        **{f"{_FX}.{verb}": partial(_option, verb) for verb in options},
        f"{_FX}.Annotate": _annotate,
        f"{_FX}.New": lambda vm, given: _Container(caller).start(vm, given),
        f"{_FX}.StartHook": lambda _, given: given.at(0),
        f"{_FX}.StartStopHook": lambda _, given: given.at(0),
        f"{_DIG}.New": lambda *_: _Container(caller),
        f"{_DIG}.Name": partial(_option, "name"),
        f"{_DIG}.Group": partial(_option, "group"),
    }


def _option(verb: str, vm: Machine, given: Arguments) -> Value:
    return _Option(verb, given.positional)


def _annotate(vm: Machine, given: Arguments) -> Value:
    annotated = _annotated(given.at(0))
    for option in given.positional[1:]:
        match option:
            case _Option("As", values):
                kinds = (one.interface for one in values if isinstance(one, NilInterface))
                annotated = replace(annotated, interfaces=(*annotated.interfaces, *kinds))
            case _Option("ResultTags", [first, *_]):
                annotated = replace(annotated, result_tag=text_of(first) or "")
            case _Option("name" | "group" as verb, [name]):
                annotated = replace(annotated, result_tag=f'{verb}:"{text_of(name)}"')
            case _Option("ParamTags", values):
                annotated = replace(annotated, parameter_tags=tuple(text_of(one) or "" for one in values))
    return annotated


def _annotated(value: Value) -> _Annotated:
    return value if isinstance(value, _Annotated) else _Annotated(value)


def _is_parameter_struct(vm: Machine, kind: Class) -> bool:
    classes.prepare(vm, kind)
    embedded = (
        vm.eval(one.annotation, kind.scope) for one in kind.fields if one.name == "In" and one.annotation
    )
    return any(_key(one) in (f"{_FX}.In", f"{_DIG}.In") for one in embedded)


def _without_error(result: Value) -> Value:
    """Several results are a list too. A slice's last item is not nil, and has a type if it is not known."""
    match result:
        case Seq([first, Const(None) | Unknown(declared=None) | Library(declared=None)]):
            return first
    return result


def _key(kind: Value) -> Hashable:
    return kind.path if isinstance(kind, Library) else kind


def _forced(vm: Machine, lazy: Lazy) -> Value:
    return vm.force(lazy) or _not_provided()


def _not_provided() -> Value:
    return Unknown("it is passed in by code that was not followed")
