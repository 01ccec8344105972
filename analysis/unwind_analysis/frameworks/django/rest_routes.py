"""The rules by which a REST framework router expands a viewset, and the `@action`s that add to them."""

from dataclasses import replace
from functools import partial

from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Class,
    Const,
    Handler,
    Lazy,
    Native,
    Obj,
    Seq,
    Store,
    Value,
    derive,
    innermost_function,
    text_of,
)
from unwind_analysis.frameworks.django.decorators import mark, method_names
from unwind_analysis.frameworks.django.views import MAPPING, VERBS
from unwind_analysis.routing.recorder import Recorder
from unwind_analysis.routing.records import Piece, Variant

_FIELDS = {
    "Route": ("url", "mapping", "name", "detail", "initkwargs"),
    "DynamicRoute": ("url", "name", "detail", "initkwargs"),
}
# Before version 3.8, each of these had a decorator and a kind of rule of its own.
_IS_DETAIL = {"detail": True, "list": False}
_LIST_ACTIONS = {"get": "list", "post": "create"}
_DETAIL_ACTIONS = {"get": "retrieve", "put": "update", "patch": "partial_update", "delete": "destroy"}


class Action(Native):
    """What `@action` leaves on a method, as its `mapping`."""

    def __init__(self, given: Arguments, name: str, piece: Piece) -> None:
        super().__init__()
        self.piece = piece
        self.detail = given.at(1, "detail")
        self.options = Obj(is_map=True, slots=dict(given.named.items()))
        path, listed = given.at(2, "url_path"), given.at(0, "methods")
        self.path = Const(name) if isinstance(path, Const) and not path.value else path
        methods = ("GET",) if isinstance(listed, Const) else method_names(listed)
        self.mapping = Obj(is_map=True, is_open=not methods, slots={m.lower(): Const(name) for m in methods})

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(lambda _, given: self._map(name, given.at(0))) if name in VERBS else None

    def _map(self, verb: str, handler: Value) -> Value:
        self.mapping.slots[verb] = Const(_name_of(handler))
        return handler


class RouteRule(Native):
    """A `Route` or a `DynamicRoute`. `piece` is where the `@action` is, for one that was made from it."""

    def __init__(self, kind: str, fields: dict[str, Value], piece: Piece | None = None) -> None:
        super().__init__()
        self._kind = kind
        self._fields = fields
        self.is_dynamic = kind == "DynamicRoute"
        self.piece = piece
        self.slots.update(fields.items())

    def is_a(self, class_name: str) -> bool:
        return class_name == self._kind

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "_replace":
            return Builtin(lambda _, given: RouteRule(self._kind, self._fields | given.named, self.piece))
        return None

    def for_actions(self, vm: Machine, actions: list[Action]) -> list[Value]:
        url, is_detail = vm.member(self, "url"), truth(vm, vm.member(self, "detail")).guess
        rules: list[Value] = []
        for action in (one for one in actions if truth(vm, one.detail).guess == is_detail):
            path = action.path
            if text := text_of(path):
                path = derive(text.replace("{", "{{").replace("}", "}}"), [path])
            template = (text_of(url) or "").replace("{methodname}", "{url_path}")
            before, found, after = template.partition("{url_path}")
            whole = concatenate(vm, [derive(before, [url]), path, Const(after)]) if found else url
            fields = {"url": whole, "mapping": action.mapping, "initkwargs": action.options}
            rules.append(RouteRule("Route", self._fields | fields, action.piece))
        return rules


def default_rules() -> Seq:
    def rule(path: str, name: str, *, is_detail: bool, actions: dict[str, str] | None = None) -> Value:
        fields: dict[str, Value] = {
            "url": Const(f"^{{prefix}}{'/{lookup}' * is_detail}{path}{{trailing_slash}}$"),
            "name": Const(f"{{basename}}-{name}"),
            "detail": Const(is_detail),
            "initkwargs": Obj(is_map=True),
        }
        if actions:
            fields["mapping"] = Obj(is_map=True, slots={verb: Const(one) for verb, one in actions.items()})
        return RouteRule("Route" if actions else "DynamicRoute", fields)

    return Seq(
        [
            rule("", "list", is_detail=False, actions=_LIST_ACTIONS),
            rule("/{url_path}", "{url_name}", is_detail=False),
            rule("", "detail", is_detail=True, actions=_DETAIL_ACTIONS),
            rule("/{url_path}", "{url_name}", is_detail=True),
        ]
    )


def actions_of(vm: Machine, line: list[Value]) -> list[Action]:
    """Return a viewset's actions in the order of their names, which is the order of their routes."""
    held: dict[str, Value] = {}
    for cls in reversed(line):
        if isinstance(cls, Class):
            classes.prepare(vm, cls)
            held.update((str(name), value) for name, value in cls.slots.items())
    marks = (mark(value, MAPPING) for _, value in sorted(held.items()) if not isinstance(value, Lazy))
    return [one for one in marks if isinstance(one, Action)]


def install_rules(recorder: Recorder) -> None:
    def make_rule(kind: str, vm: Machine, given: Arguments) -> Value:
        return RouteRule(kind, {name: given.at(n, name) for n, name in enumerate(_FIELDS[kind])})

    def action(vm: Machine, given: Arguments) -> Value:
        path = given.get(2, "url_path")
        pieces = recorder.pieces(path, lambda _: [Variant("")], keyword="url_path") if path else []
        return Builtin(partial(_decorate, given, pieces[0] if pieces else recorder.implied_piece()))

    def with_detail(handler: Handler, is_detail: bool, vm: Machine, given: Arguments) -> Value:
        return handler(vm, replace(given, named={"detail": Const(is_detail), **given.named}))

    for word, is_detail in _IS_DETAIL.items():
        recorder.vm.library[f"rest_framework.decorators.{word}_route"] = partial(
            with_detail, action, is_detail
        )
        recorder.vm.library[f"rest_framework.routers.Dynamic{word.title()}Route"] = partial(
            with_detail, partial(make_rule, "DynamicRoute"), is_detail
        )
    for kind in _FIELDS:
        recorder.vm.library[f"rest_framework.routers.{kind}"] = partial(make_rule, kind)
        recorder.vm.library[f"rest_framework.routers.{kind}.__instancecheck__"] = partial(_is_rule, kind)
    recorder.vm.library["rest_framework.decorators.action"] = action


def _is_rule(kind: str, vm: Machine, given: Arguments) -> Value:
    rule = given.at(0)
    return Const(isinstance(rule, RouteRule) and rule.is_a(kind))


def _decorate(given: Arguments, piece: Piece, vm: Machine, decorated: Arguments) -> Value:
    method = decorated.at(0)
    if isinstance(method, Store):
        method.slots[MAPPING] = Action(given, _name_of(method), piece)
    return method


def _name_of(method: Value) -> str:
    function = innermost_function(method)
    return (function and function.node.name) or ""
