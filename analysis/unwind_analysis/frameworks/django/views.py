"""Which methods a view answers, with which handler and behind which guards.

A function answers every method unless a decorator says otherwise. A class answers those that it defines.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    TRUE,
    Arguments,
    Builtin,
    Class,
    Const,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    innermost_function,
    text_of,
    unknown_from,
)
from unwind_analysis.frameworks.django import library_views
from unwind_analysis.frameworks.django.decorators import (
    ALLOWED,
    API_METHODS,
    PERMISSIONS,
    Decorators,
    layers,
    mark,
    method_names,
)
from unwind_analysis.routing.recorder import Recorder, flattened
from unwind_analysis.routing.records import ANY, Callee

VERBS = ("get", "post", "put", "patch", "delete", "head", "options", "trace")
# The slot in which `@action` leaves its routes.
MAPPING = "mapping"
# A route's options: its view, the further arguments that its entry gives that, the name of the method that
# answers, and what `method_decorator` has put on `dispatch` and on that method.
VIEW, KEYWORDS, HANDLER, ON_DISPATCH, ON_HANDLER = "view", "keywords", "handler", "on dispatch", "on handler"

_METHODS = tuple(map(str.upper, VERBS))
_ACCESS_MIXINS = ("LoginRequiredMixin", "PermissionRequiredMixin", "UserPassesTestMixin")


class Answer(NamedTuple):
    """`methods` is empty if they are not known."""

    methods: tuple[str, ...]
    handler: Callee
    middleware: tuple[Callee, ...] = ()
    options: tuple[tuple[str, Value], ...] = ()


class ClassView(Builtin):
    """What `as_view()` gives. A viewset's `actions` map methods to the names of their handlers."""

    def __init__(self, cls: Value, actions: Value | None, options: dict[str, Value]) -> None:
        super().__init__(lambda *_: Unknown("it is a response"), wraps=cls)
        self.cls = cls
        self.actions = actions
        self.options = options
        self.slots.update(view_class=cls, cls=cls)


class Views:
    def __init__(self, recorder: Recorder, setting: Callable[[str], Value]) -> None:
        self._recorder = recorder
        self._vm = vm = recorder.vm
        self._setting = setting
        self._decorators = Decorators(recorder)
        self._lines: dict[Value, list[Value]] = {}
        vm.class_values["as_view"] = lambda cls: Builtin(
            lambda _, given: ClassView(cls, given.get(0, "actions"), given.named)
        )
        vm.class_values["http_method_names"] = lambda _: vm.new_list([Const(verb) for verb in VERBS])
        for module in ("views", "views.generic", "views.generic.base"):
            vm.library[f"django.{module}.View.__subclasscheck__"] = self._is_view

    def answers(self, view: Value) -> list[Answer]:
        class_view = next((one for one in layers(view) if isinstance(one, ClassView)), None)
        outer = tuple(self._decorators.around(view))
        answers = self._of_class(class_view) if class_view else [self._of_function(view)]
        if limit := mark(view, ALLOWED):
            answers = _limited(answers, limit)
        return [one._replace(middleware=outer + one.middleware) for one in answers] if outer else answers

    def line(self, cls: Value) -> list[Value]:
        if cls not in self._lines:
            self._lines[cls] = classes.ancestry(self._vm, cls) if isinstance(cls, Class) else [cls]
        return self._lines[cls]

    def attribute(self, cls: Value, name: str) -> Value | None:
        """Return what the project's own classes give the name."""
        return classes.find(self._vm, self.line(cls), name, cls)

    def handler(self, cls: Value, name: str) -> Callee | None:
        """A method that a library defines is located at the project's class that inherits it."""
        line = self.line(cls)
        for base in line:
            if not isinstance(base, Class):
                is_former = name == "get" and library_views.logs_out_on_get(base, self._vm.sources)
                if is_former or name in (library_views.methods_of(base) or ()):
                    return self._inherited(cls, name)
            elif (name in base.slots or not base.is_ready) and (
                found := classes.find(self._vm, [base], name, cls)
            ):
                if isinstance(found, Const):
                    return None
                return (
                    self._recorder.handler(found) if innermost_function(found) else self._inherited(cls, name)
                )
        return None

    def is_open(self, cls: Value) -> bool:
        """Say whether a class may inherit methods that are not known."""
        foreign = (base for base in self.line(cls) if not isinstance(base, Class))
        return any(library_views.methods_of(base) is None for base in foreign)

    def _of_function(self, view: Value) -> Answer:
        *_, inner = layers(view)
        handler = self._recorder.handler(view if innermost_function(view) else inner)._replace(place=None)
        if listed := mark(view, API_METHODS):
            return Answer(method_names(listed), handler, self._permissions(mark(view, PERMISSIONS)))
        if isinstance(inner, Library) and not innermost_function(view):
            return Answer(library_views.methods_of_function(inner), handler)
        return Answer(() if isinstance(inner, Unknown) else (ANY,), handler)

    def _of_class(self, view: ClassView) -> list[Answer]:
        cls, line = view.cls, self.line(view.cls)
        unknown = Answer((), self._inherited(cls, "dispatch"))
        listed = view.options.get("http_method_names") or self.attribute(cls, "http_method_names")
        allowed = method_names(listed) if listed else _METHODS
        if not allowed:
            return [] if isinstance(listed, Seq) and not listed.items else [unknown]
        dispatch, is_open = self.attribute(cls, "dispatch"), self.is_open(cls)
        decorated = self._decorators.on_method(line, "dispatch", dispatch)
        guards, on_dispatch = (*decorated.around, *self._guards(view)), (ON_DISPATCH, decorated.applied)
        answers = []
        for verb, name in self._handler_names(view, allowed).items():
            handler = self.handler(cls, name) or (is_open and name != verb and self._inherited(cls, name))
            if handler and verb.upper() in allowed:
                inner = self._decorators.on_method(line, name, self.attribute(cls, name))
                options = ((HANDLER, Const(name)), on_dispatch, (ON_HANDLER, inner.applied))
                answers.append(Answer((verb.upper(),), handler, (*guards, *inner.around), options))
        undefined = set(allowed) - {"HEAD", "OPTIONS", *(one.methods[0] for one in answers)}
        if not _is_known(view.actions) or (not view.actions and is_open and undefined):
            answers.append(unknown._replace(options=(on_dispatch,)))
        elif not answers and not view.actions and (own := self.handler(cls, "dispatch")):
            answers.append(
                Answer(
                    allowed if listed else (ANY,), own, guards, ((HANDLER, Const("dispatch")), on_dispatch)
                )
            )
        limit = self._decorators.allowed_by(decorated)
        return _limited(answers, limit) if limit else answers

    def _guards(self, view: ClassView) -> tuple[Callee, ...]:
        line = self.line(view.cls)
        guards = tuple(_access_mixins(line))
        if not any(isinstance(base, Library) and base.path.startswith("rest_framework.") for base in line):
            return guards
        own = view.options.get("permission_classes") or self.attribute(view.cls, "permission_classes")
        return guards + self._permissions(own)

    def _handler_names(self, view: ClassView, allowed: tuple[str, ...]) -> dict[str, str]:
        defined = self._defined_names(view.cls)
        if view.actions is None:
            return {verb: verb for verb in map(str.lower, allowed) if verb in defined}
        pairs = (one.items for one in members.entries(self._vm, view.actions) if isinstance(one, Seq))
        names = {text_of(verb) or "": text_of(name) or "" for verb, name in pairs}
        # A viewset's method that is named after a verb answers on all its routes.
        for verb in VERBS:
            is_free = verb in defined and verb not in names
            if is_free and not mark(self.attribute(view.cls, verb) or TRUE, MAPPING):
                names[verb] = verb
        return {verb: name for verb, name in names.items() if verb and name}

    def _defined_names(self, cls: Value) -> set[Hashable]:
        """Return the names that may have a handler. Most verbs have none, and need not be looked up."""
        names: set[Hashable] = {"get"}
        for base in self.line(cls):
            if isinstance(base, Class):
                classes.prepare(self._vm, base)
            names.update(base.slots if isinstance(base, Class) else library_views.methods_of(base) or ())
        return names

    def _inherited(self, cls: Value, name: str) -> Callee:
        described = self._recorder.callee(cls)
        return Callee(f"{described.name}.{name}", definition=described.definition, is_method=True)

    def _permissions(self, listed: Value | None) -> tuple[Callee, ...]:
        if listed is None:
            options = self._setting("REST_FRAMEWORK")
            listed = (
                self._vm.read(options, "DEFAULT_PERMISSION_CLASSES") if isinstance(options, Obj) else None
            )
        described = (
            Callee(name.rpartition(".")[2], conditions=conditions)
            if (name := text_of(one))
            else self._recorder.callee(one, conditions=conditions)._replace(place=None)
            for conditions, one in flattened(listed or Seq([]))
        )
        return tuple(one for one in described if one.name != "AllowAny")

    def _is_view(self, vm: Machine, given: Arguments) -> Value:
        foreign = (base for base in self.line(given.at(0)) if isinstance(base, Library))
        is_view = any(base.path.endswith(("View", "ViewSet")) for base in foreign)
        return TRUE if is_view else unknown_from(given.at(0))


def _is_known(actions: Value | None) -> bool:
    if not isinstance(actions, Obj):
        return actions is None
    return not actions.is_open and all(map(text_of, actions.slots.values()))


def _limited(answers: list[Answer], limit: Value) -> list[Answer]:
    allowed = method_names(limit)
    limited = []
    for answer in answers:
        if answer.methods == (ANY,):
            limited.append(answer._replace(methods=allowed))
        elif not allowed or not answer.methods:
            limited.append(answer)
        elif methods := tuple(method for method in answer.methods if method in allowed):
            limited.append(answer._replace(methods=methods))
    return limited


def _access_mixins(line: list[Value]) -> list[Callee]:
    names = (library_views.class_name(base) for base in line if isinstance(base, Library))
    return [Callee(name) for name in dict.fromkeys(names) if name in _ACCESS_MIXINS]
