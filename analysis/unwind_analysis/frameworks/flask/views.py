"""What answers a rule: a function, or the methods of a `View`, a `MethodView` or a `Resource`."""

from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Class,
    Closure,
    Const,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    innermost_function,
    text_of,
)
from unwind_analysis.frameworks.starlette_arguments import VERBS, http_methods
from unwind_analysis.routing.recorder import Recorder, flattened
from unwind_analysis.routing.records import Callee

PLAIN_VIEWS = ("flask.views.View", "quart.views.View")
METHOD_VIEWS = (
    *("flask.views.MethodView", "quart.views.MethodView", "flasgger.SwaggerView"),
    *("apiflask.views.MethodView", "flask_apispec.MethodResource", "flask_apispec.views.MethodResource"),
    *(f"flask_{name}.Resource" for name in ("restful", "restx", "restplus", "restx.resource")),
)
_RULE_OPTIONS = ("endpoint", "resource_class_args", "resource_class_kwargs")
_EMPTY_BASES = ("object", "abc.ABC", "typing.Generic", "typing.Protocol")


class Answer(NamedTuple):
    """`methods` is empty if they are not known."""

    methods: tuple[str, ...]
    handler: Callee
    middleware: tuple[Callee, ...]


class ClassView(Builtin):
    """What `as_view` gives. It wraps one of the class's handlers, so that decorators see a function in it."""

    def __init__(self, vm: Machine, cls: Class, given: Arguments) -> None:
        found = (_attribute(vm, cls, one) for one in (*VERBS, "dispatch_request"))
        super().__init__(
            lambda *_: Unknown("it is a response"), next(filter(innermost_function, found), None)
        )
        self.cls = cls
        self.given = given
        self.slots.update({"view_class": cls, "__name__": given.at(1, "name")})


def as_view(vm: Machine, given: Arguments) -> Value:
    cls = given.at(0)
    return ClassView(vm, cls, given) if isinstance(cls, Class) else cls


def view_name(vm: Machine, view: Value) -> str | None:
    """Return the endpoint that a rule gets if it names none."""
    return text_of(vm.member(_class_view(view) or innermost_function(view) or view, "__name__"))


def view_options(view: Value, given: Arguments) -> dict[str, Value]:
    """Return what a request needs beyond the handler: the view, and the class with its arguments."""
    options = {"view": view} | {name: given.named[name] for name in _RULE_OPTIONS if name in given.named}
    if len(given.positional) > 2:
        options["endpoint"] = given.positional[1]
    if made := _class_view(view):
        named = Obj(is_map=True, slots={k: one for k, one in made.given.named.items() if k != "name"})
        options |= {"class": made.cls, "name": made.slots["__name__"], "resource_class_kwargs": named}
        options["resource_class_args"] = Seq(made.given.positional[2:])
    return {**options, "class": view} if isinstance(view, Class) else options


def answers(recorder: Recorder, view: Value, listed: Value, written: ir.Node | None) -> list[Answer]:
    """`listed` is the rule's own `methods=`, which wins over those of the view."""
    methods, around = http_methods(listed), recorder.decorators(view)
    if isinstance(view, Class):
        return _class_answers(recorder, view, methods, around)
    if made := _class_view(view):
        return _class_answers(recorder, made.cls, methods, around)
    if isinstance(view, Library) and ".as_view()" in view.path:
        is_graphql = "graphql" in view.path.lower()
        return [] if is_graphql else [Answer(methods or (), recorder.callee(view), ())]
    if methods is None and isinstance(view, Closure):
        methods = http_methods(view.slots.get("methods", NONE))
    return [Answer(("GET",) if methods is None else methods, recorder.handler(view, written), around)]


def listed_decorators(recorder: Recorder, listed: Value) -> tuple[Callee, ...]:
    """Decorators in a list are applied in turn, so the last one runs first."""
    found = [
        recorder.callee(one, None, when) for when, one in flattened(listed) if not isinstance(one, Const)
    ]
    return tuple(reversed(found))


def _class_answers(
    recorder: Recorder, cls: Class, methods: tuple[str, ...] | None, around: tuple[Callee, ...]
) -> list[Answer]:
    vm = recorder.vm
    around += listed_decorators(recorder, _attribute(vm, cls, "decorators"))
    dispatch = _attribute(vm, cls, "dispatch_request")
    around += recorder.decorators(dispatch)
    general = recorder.handler(cls if dispatch is NONE else dispatch)
    if classes.inherits(vm, cls, PLAIN_VIEWS) and not classes.inherits(vm, cls, METHOD_VIEWS):
        methods = http_methods(_attribute(vm, cls, "methods")) if methods is None else methods
        return [Answer(("GET",) if methods is None else methods, general, around)]
    found: list[Answer] = []
    own = _verbs(vm, cls) if methods is None else methods
    for method in own:
        function = _attribute(vm, cls, method.lower())
        by_verb = _attribute(vm, cls, "method_decorators")
        if isinstance(by_verb, Obj) and by_verb.is_map:
            by_verb = vm.read(by_verb, method.lower()) or NONE
        middleware = (*around, *listed_decorators(recorder, by_verb), *recorder.decorators(function))
        found.append(
            Answer((method,), general if function is NONE else recorder.handler(function), middleware)
        )
    if not own and (methods is not None or dispatch is NONE or _has_unseen_base(vm, cls)):
        return [Answer((), general, around)]
    return found or [Answer(("GET",), general, around)]


def _verbs(vm: Machine, cls: Class) -> tuple[str, ...]:
    """A class's own `methods` are final. Otherwise it has those of its bases, and one for each handler."""
    classes.prepare(vm, cls)
    if (declared := http_methods(vm.read(cls, "methods") or NONE)) is not None:
        return declared
    inherited = http_methods(_attribute(vm, cls, "methods")) or ()
    defined = [verb.upper() for verb in VERBS if _attribute(vm, cls, verb) is not NONE]
    return tuple(dict.fromkeys((*defined, *inherited)))


def _has_unseen_base(vm: Machine, cls: Class) -> bool:
    known = (*PLAIN_VIEWS, *METHOD_VIEWS, *_EMPTY_BASES)
    return any(
        not isinstance(base, Class) and not (isinstance(base, Library) and base.path in known)
        for base in classes.ancestry(vm, cls)
    )


def _attribute(vm: Machine, cls: Class, name: str) -> Value:
    found = classes.find(vm, classes.ancestry(vm, cls), name, cls)
    return NONE if found is None or isinstance(found, Const) else found


def _class_view(view: Value | None) -> ClassView | None:
    while view is not None and not isinstance(view, ClassView):
        view = view.wraps if isinstance(view, Closure | Library | Builtin) else None
    return view
