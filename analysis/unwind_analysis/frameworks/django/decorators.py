"""What decorators say about a view: the methods that it allows, and what runs around it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Closure,
    Const,
    Handler,
    Library,
    Native,
    Seq,
    Store,
    Value,
    text_of,
)
from unwind_analysis.routing.recorder import Recorder, flattened
from unwind_analysis.routing.records import Callee

# The slots in which decorators leave their marks.
ALLOWED, API_METHODS, PERMISSIONS = "<allowed methods>", "<api methods>", "<permission classes>"

_FIXED_METHODS = {"require_GET": ("GET",), "require_POST": ("POST",), "require_safe": ("GET", "HEAD")}
_DJANGO_DECORATORS = (
    "django.views.decorators.",
    "django.contrib.auth.decorators.",
    "django.contrib.admin.views.decorators.",
    "django.db.transaction.",
)
_DESCRIBING = ("extend_schema", "swagger_auto_schema", "override", "wraps", "schema")


class Marking(Native):
    """A decorator that marks a copy of a view, since one function may be routed with several marks."""

    def __init__(self, slot: str, mark: Value) -> None:
        super().__init__()
        self.slot = slot
        self.mark = mark

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        view = arguments.at(0)
        marked: Store
        if isinstance(view, Closure):
            marked = Closure(
                view.node, view.scope, view.flavor, view.owner, view.wraps, slots=dict(view.slots)
            )
            marked.decorators = view.decorators
        else:
            marked = Builtin(lambda vm, given: vm.call_with(view, given), wraps=view)
        marked.slots[self.slot] = self.mark
        return marked


class _Applied(NamedTuple):
    """What `method_decorator` put on a method, or on the method of a class that `name` names."""

    name: str | None
    decorator: Value
    written: ir.Node | None


class OnMethod(NamedTuple):
    """All that is `around` a method. Of what `method_decorator` put there, some is `applied` to requests."""

    around: list[Callee]
    applied: Seq
    markings: list[Value]


class Decorators:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._applied: defaultdict[Value, list[_Applied]] = defaultdict(list)
        vm = recorder.vm
        for name, methods in _FIXED_METHODS.items():
            marking = Marking(ALLOWED, vm.new_list([Const(method) for method in methods]))
            vm.library[f"django.views.decorators.http.{name}"] = marking.call
        vm.library["django.views.decorators.http.require_http_methods"] = _marks(
            ALLOWED, "request_method_list"
        )
        vm.library["rest_framework.decorators.api_view"] = _marks(API_METHODS, "http_method_names")
        vm.library["rest_framework.decorators.permission_classes"] = _marks(PERMISSIONS, "permission_classes")
        vm.library["django.utils.decorators.method_decorator"] = self._method_decorator
        vm.library["django.utils.decorators.classonlymethod"] = vm.library["classmethod"]

    def around(self, view: Value) -> list[Callee]:
        """Describe what was put around a view, by decorators or by plain calls, outermost first."""
        found: list[Callee] = []
        for layer in layers(view):
            if isinstance(layer, Closure) and layer.decorators:
                return found + self._describe(layer.decorators)
            if isinstance(layer, Library) and _wrapped(layer):
                found += self._describe(((Library(layer.path.partition("(")[0]), None),))
            elif isinstance(layer, Closure) and layer.wraps:
                found.append(Callee(layer.scope.frame.name.partition(".")[0], definition=layer.node.at))
        return found

    def on_method(self, line: list[Value], name: str, method: Value | None) -> OnMethod:
        inner = list(layers(method)) if method else []
        around = self.around(method) if method else []
        if self._applied.keys().isdisjoint(line + inner):
            return OnMethod(around, Seq([]), [])
        applied = [one for cls in line for one in self._applied.get(cls, ()) if one.name == name]
        applied += [one for layer in inner for one in self._applied.get(layer, ())]
        return OnMethod(
            self._describe(tuple((one.decorator, one.written) for one in applied)) + around,
            Seq([one.decorator for one in applied if not isinstance(one.decorator, Native)]),
            [one.decorator for one in applied if self._is_marking(one.decorator)],
        )

    def allowed_by(self, decorated: OnMethod) -> Value | None:
        marked = (self._recorder.vm.call(one, NONE) for one in decorated.markings)
        return next(filter(None, (mark(one, ALLOWED) for one in marked)), None)

    def _method_decorator(self, vm: Machine, given: Arguments) -> Value:
        name, listed = text_of(given.get(1, "name")), given.at(0, "decorator")
        written = given.written_at(0)
        applied = [_Applied(name, one, written if one is listed else None) for _, one in flattened(listed)]

        def decorate(vm: Machine, target: Arguments) -> Value:
            self._applied[target.at(0)][:0] = applied
            return target.at(0)

        return Builtin(decorate)

    def _describe(self, decorators: tuple[tuple[Value, ir.Node | None], ...]) -> list[Callee]:
        running = (pair for pair in decorators if not isinstance(pair[0], Native))
        described = (
            self._recorder.callee(one, written)._replace(place=None)
            if written or not isinstance(one, Library)
            else Callee(_bare(one.path))
            for one, written in running
            if not self._is_marking(one)
        )
        return [one for one in described if _bare(one.name or "") not in _DESCRIBING]

    def _is_marking(self, decorator: Value) -> bool:
        is_fixed = isinstance(decorator, Library) and decorator.path in self._recorder.vm.library
        return isinstance(decorator, Marking) or is_fixed


def layers(view: Value) -> Iterator[Value]:
    """Yield a view and each that it wraps."""
    layer: Value | None = view.function if isinstance(view, Bound) else view
    while layer is not None:
        yield layer
        layer = _wrapped(layer)


def _wrapped(layer: Value) -> Value | None:
    """Django's own decorators also go around objects and around the views of libraries."""
    if isinstance(layer, Library) and not layer.wraps and layer.path.startswith(_DJANGO_DECORATORS):
        return next(iter(layer.inputs), None)
    return layer.wraps if isinstance(layer, Closure | Library | Builtin) else None


def mark(view: Value, slot: str) -> Value | None:
    for layer in layers(view):
        if isinstance(layer, Store) and slot in layer.slots:
            return layer.slots[slot]
    return None


def method_names(listed: Value) -> tuple[str, ...]:
    """Return the methods in a list, or none if they are not all known."""
    names = [
        one.path.split(".")[2]
        if isinstance(one, Library) and one.path.startswith("http.HTTPMethod.")
        else text_of(one)
        for _, one in flattened(listed)
    ]
    return () if None in names else tuple(dict.fromkeys(name.upper() for name in names if name))


def _marks(slot: str, keyword: str) -> Handler:
    return lambda _, given: Marking(slot, given.get(0, keyword) or Const("GET"))


def _bare(name: str) -> str:
    return name.partition("(")[0].rpartition(".")[2]
