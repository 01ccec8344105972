"""What tells a view from the others that have its main base, and whether an evaluation has turned on that."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import BodyId, Machine
from unwind_analysis.evaluate.values import Class, Closure, Native, Value
from unwind_analysis.exchanges.python.django.views import View
from unwind_analysis.flows.syntax import nodes_in
from unwind_analysis.guards.python.django.policies import POLICIES
from unwind_analysis.orms.python.django.declarations import bindings_in, last_name

# The library calls these, and what they give changes nothing that it does.
HOOKS = ("get_queryset", "get_serializer_context", "perform_create", "perform_update", "perform_destroy")

_VARYING = ("queryset", "model", "serializer_class", "form_class", "filterset_class")
# The library itself reads these, so a view that sets one is evaluated on its own.
_OPTIONS = frozenset(
    {*POLICIES, "pagination_class", "filter_backends", "filterset_fields", "search_fields", "throttle_scope"}
    | {"permission_required", "required_scopes", "test_func", "fields", "prefix", "paginate_by", "__init__"}
)


class Kin(Native):
    """`stem` identifies the main base with all above it. `traits` say, by name, what else the view has."""

    def __init__(self, view: View, own: dict[str, ir.Node], line: list[Value]) -> None:
        super().__init__()
        self._session = session = view.exchange.session
        self.line = line
        self._bases = [one for one in line if isinstance(one, Class)]
        self.main = max(self._bases, key=lambda one: len(classes.ancestry(view.vm, one)))
        inherited = self._inherited()
        self.hooks = [name for name in own if _is_method(inherited.get(name)) or name in HOOKS]
        self.switches = {
            name: one.value for name, one in own.items() if isinstance(one, ir.Literal) and _is_switch(one)
        }
        above = classes.ancestry(view.vm, self.main)
        stem: list[Hashable] = [view.paths]
        self.traits: defaultdict[str, list[Hashable]] = defaultdict(list)
        for base in line:
            if not isinstance(base, Class) or base in above:
                stem.append(base.node.at if isinstance(base, Class) else None)
            else:
                for name in (base.node.name or "", *_declared_by(session, base)):
                    self.traits[name].append((base.node.at, len(stem)))
        self.stem = tuple(stem)
        for name in self.hooks:
            self.traits[name].append("hook")
        for name, value in self.switches.items():
            self.traits[name].append(repr(value))

    def varying(self) -> list[str]:
        """Return the attributes for which each view may have a value of its own."""
        plain = (name for name, one in self._inherited().items() if not (_is_method(one) or _is_switch(one)))
        return [*_VARYING, *(name for name in plain if name not in _OPTIONS)]

    def traits_among(self, names: set[Hashable]) -> dict[str, list[Hashable]]:
        return {name: one for name, one in self.traits.items() if name in names}

    def _inherited(self) -> dict[str, ir.Node]:
        found: dict[str, ir.Node] = {}
        for base in reversed(self._bases):
            found |= _declared_by(self._session, base)
        return found


class WatchedSlots(dict[Hashable, Value]):
    """The slots of a class that takes note of each name that is looked for in it."""

    def __init__(self, sought: set[Hashable]) -> None:
        super().__init__()
        self._sought = sought

    def __contains__(self, name: Hashable) -> bool:
        self._sought.add(name)
        return super().__contains__(name)


def kin_of(view: View, cls: Class) -> Kin | None:
    """Return None for a view that has to be evaluated on its own."""
    session = view.exchange.session
    # A class that has the handler itself is routed many times, with other arguments.
    has_handler = view.handler in _declared_by(session, cls)

    def describe() -> Value:
        own = {} if has_handler else _declared_by(session, cls)
        line = classes.ancestry(view.vm, cls)[0 if has_handler else 1 :]
        is_apart = any(n in _OPTIONS or (hasattr(type(view), f"on_{n}") and n not in HOOKS) for n in own)
        return cls if is_apart or not any(isinstance(one, Class) for one in line) else Kin(view, own, line)

    found = session.once(("django kin", cls, has_handler), describe)
    return found if isinstance(found, Kin) else None


@contextmanager
def seeking_past_class(session: Session, sought: set[Hashable]) -> Iterator[None]:
    """Take note of what the functions that run within ask of `super()`, or test a class against."""
    vm = session.vm
    outer, vm.entered = vm.entered, {}
    try:
        yield
    finally:
        own, vm.entered = vm.entered, outer
        outer.update({identity: outer.get(identity, 0) + times for identity, times in own.items()})
    for identity in own:
        if isinstance(vm.definitions.get(identity), Closure):
            read = partial(_sought_in, vm, identity)
            sought.update(session.memo(("django sought", identity), read, list[str]()))


def _sought_in(vm: Machine, identity: BodyId) -> list[str]:
    found = []
    for node in nodes_in((vm.sources.body(*identity) or ir.Body(())).statements):
        if type(node) is ir.Member and type(node.owner) is ir.Super:
            found.append(node.name)
        elif type(node) is ir.Call and ir.called_name(node) in ("isinstance", "issubclass"):
            found += (last_name(ir.label(one) or "") for one in nodes_in(node.arguments[1:]))
    return found


def _declared_by(session: Session, cls: Class) -> dict[str, ir.Node]:
    def read() -> dict[str, ir.Node]:
        body = session.vm.enter(cls.node.at.path, cls.node.body) or ir.Body(())
        return {name: one.value for name, one in bindings_in(body.statements)}

    return session.memo(("django declared", cls.node.at), read, {})


def _is_switch(node: ir.Node) -> bool:
    return isinstance(node, ir.Literal) and isinstance(node.value, int)


def _is_method(node: ir.Node | None) -> bool:
    return isinstance(node, ir.Function | ir.Decorate)
