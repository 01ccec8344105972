"""Nest's decorators. Each leaves a note on a class or a method; nothing is served until a module lists it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    TRUE,
    Arguments,
    Builtin,
    Class,
    Closure,
    Handler,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    is_none,
    text_of,
    unknown_from,
)
from unwind_analysis.frameworks.nestjs.paths import Versions, method_of, path_pieces, version_pieces
from unwind_analysis.routing.recorder import Recorder, flattened
from unwind_analysis.routing.records import ANY, Callee, Piece, Place

_OWN_VERBS = (
    *("Get", "Post", "Put", "Patch", "Delete", "Options", "Head", "Search"),
    *("Propfind", "Proppatch", "Mkcol", "Copy", "Move", "Lock", "Unlock"),
)
VERBS = {verb: verb.upper() for verb in _OWN_VERBS} | {"All": ANY, "Sse": "GET", "QueryMethod": "QUERY"}
# In the order in which a request meets them.
ENHANCERS = ("Guards", "Interceptors", "Pipes")


class Generated(NamedTuple):
    """A route that a library makes. By its `name`, a method of the controller may take it over."""

    piece: Piece
    methods: tuple[str, ...] = ()
    name: str | None = None


@dataclass(slots=True)
class Notes:
    """What decorators have said of a class or a method. `paths` is empty if it is no controller or route."""

    paths: list[Piece] = field(default_factory=list)
    methods: tuple[str, ...] = ()
    versions: Versions = field(default_factory=list)
    has_host: bool = False
    is_hidden: bool = False
    enhancers: defaultdict[str, list[Callee]] = field(default_factory=lambda: defaultdict(list))
    # They are asked last, since a library's defaults may be set after a class is decorated.
    generators: list[Callable[[], Iterable[Generated]]] = field(default_factory=list)
    overrides: str | None = None


class ModuleNote(NamedTuple):
    options: Value
    place: Place
    # None if a decorator of the project's applied it, which may also put the module on some list.
    applied_at: ir.Site | None = None


_Noter = Callable[[Notes], None]


class Decorators:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.notes: defaultdict[Class | Closure, Notes] = defaultdict(Notes)
        self.modules: dict[Class, ModuleNote] = {}
        self.global_modules: set[Class] = set()
        # The classes that declare routes of their own, in the order of their definition.
        self.route_holders: dict[Class, None] = {}

    def install(self) -> None:
        vm = self.recorder.vm
        for verb, method in VERBS.items():
            self._offer(
                verb, "http/sse" if verb == "Sse" else "http/request-mapping", partial(self._verb, method)
            )
            vm.library[f"@nestia/core.TypedRoute.{verb}"] = partial(self._verb, method)
        for kind in ENHANCERS:
            self._offer(f"Use{kind}", f"core/use-{kind.lower()}", partial(self._enhance, kind))
        self._offer("RequestMapping", "http/request-mapping", self._request_mapping)
        self._offer("Controller", "core/controller", self._controller)
        self._offer("Version", "core/version", self._version)
        self._offer("Module", "modules/module", self._module)
        self._offer("Global", "modules/global", lambda *_: Builtin(self._make_global))
        self._offer("applyDecorators", "core/apply-decorators", _compose)
        for name in ("ApiExcludeEndpoint", "ApiExcludeController"):
            vm.library[f"@nestjs/swagger.{name}"] = self._hide
        vm.lazy_options += ("@nestjs/common.Module", "@nestjs/swagger.")

    def lineage(self, cls: Class) -> list[Class]:
        return [one for one in classes.ancestry(self.recorder.vm, cls) if isinstance(one, Class)]

    def of_controller(self, cls: Class) -> Notes:
        """The nearest `@Controller` counts, and enhancers add up from the base class down."""
        line = [self.notes[one] for one in self.lineage(cls) if one in self.notes]
        return replace(
            next((notes for notes in line if notes.paths), Notes()),
            is_hidden=any(notes.is_hidden for notes in line),
            enhancers=defaultdict(
                list,
                {kind: [one for notes in line[::-1] for one in notes.enhancers[kind]] for kind in ENHANCERS},
            ),
            generators=next((notes.generators for notes in line if notes.generators), []),
        )

    def handlers(self, cls: Class) -> Iterator[tuple[Closure, Notes]]:
        """A method that overrides a route without a decorator of its own removes it."""
        members: dict[object, Value] = {}
        for holder in self.lineage(cls):
            classes.prepare(self.recorder.vm, holder)
            members |= {name: value for name, value in holder.slots.items() if name not in members}
        for member in members.values():
            if isinstance(member, Closure) and member in self.notes:
                yield member, self.notes[member]

    def module_note(self, cls: Class) -> ModuleNote | None:
        return next((self.modules[one] for one in self.lineage(cls) if one in self.modules), None)

    def noting(self, note: _Noter, *, declares_routes: bool = False) -> Value:
        def apply(vm: Machine, given: Arguments) -> Value:
            cls, name = given.at(0), text_of(given.at(1))
            if not isinstance(cls, Class):
                return NONE
            classes.prepare(vm, cls)
            target = cls.slots.get(name) if name else cls
            if isinstance(target, Class | Closure):
                note(self.notes[target])
                if declares_routes:
                    self.route_holders[cls] = None
            return NONE

        self.recorder.used_sites.update(call.at for call in self.recorder.vm.call_stack)
        return Builtin(apply)

    def _offer(self, name: str, file: str, handler: Handler) -> None:
        """Editors import a decorator from any of the folders above its file."""
        folder = f"/decorators/{file.partition('/')[0]}"
        for below in ("", "/decorators", folder, f"/decorators/{file}", f"/decorators/{file}.decorator"):
            self.recorder.vm.library[f"@nestjs/common{below}.{name}"] = handler

    def _verb(self, method: str | None, vm: Machine, given: Arguments) -> Value:
        pieces = path_pieces(self.recorder, given.at(0))

        def note(notes: Notes) -> None:
            notes.paths = [_at_decorator(vm, piece) for piece in pieces]
            notes.methods = (method,) if method else ()

        return self.noting(note, declares_routes=True)

    def _request_mapping(self, vm: Machine, given: Arguments) -> Value:
        method, path = (vm.member(given.at(0), name) for name in ("method", "path"))
        return self._verb("GET" if is_none(method) else method_of(method), vm, Arguments([path]))

    def _controller(self, vm: Machine, given: Arguments) -> Value:
        def option(name: str, value: Value) -> Value:
            return vm.member(value, name) if isinstance(value, Obj) else value if name == "path" else NONE

        path, version, host = (
            vm.each(given.at(0), partial(option, name)) for name in ("path", "version", "host")
        )
        pieces, versions = path_pieces(self.recorder, path), version_pieces(self.recorder, version)

        def note(notes: Notes) -> None:
            notes.paths = [_at_decorator(vm, piece) for piece in pieces]
            notes.versions, notes.has_host = versions, not is_none(host)

        return self.noting(note, declares_routes=True)

    def _version(self, vm: Machine, given: Arguments) -> Value:
        versions = version_pieces(self.recorder, given.at(0))
        return self.noting(lambda notes: setattr(notes, "versions", versions))

    def _enhance(self, kind: str, vm: Machine, given: Arguments) -> Value:
        found = enhancers(self.recorder, given)
        return self.noting(lambda notes: notes.enhancers[kind].extend(found))

    def _hide(self, vm: Machine, given: Arguments) -> Value:
        is_hidden = truth(vm, given.get(0) or TRUE).guess is not False
        return self.noting(lambda notes: setattr(notes, "is_hidden", is_hidden))

    def _module(self, vm: Machine, given: Arguments) -> Value:
        options = given.at(0)
        while isinstance(options, Library):
            # Such as lodash's `omit`, which takes a project's own options out.
            options = options.inputs[0] if options.inputs else unknown_from(options)
        note = ModuleNote(options, self.recorder.implied_piece().place)

        def apply(vm: Machine, decorated: Arguments) -> Value:
            if isinstance(cls := decorated.at(0), Class):
                self.modules[cls] = note._replace(applied_at=_decorating_at(vm))
            return NONE

        return Builtin(apply)

    def _make_global(self, vm: Machine, given: Arguments) -> Value:
        self.global_modules.update(cls for cls in given.positional[:1] if isinstance(cls, Class))
        return NONE


def enhancers(recorder: Recorder, given: Arguments) -> list[Callee]:
    """Describe guards, interceptors, pipes or middleware. A class goes by its own name, if it has one."""
    found = []
    for position, argument in enumerate(given.positional):
        is_own = position < len(given.written) and not isinstance(argument, Seq)
        for conditions, value in flattened(argument):
            if is_none(value):
                continue
            callee = recorder.callee(value, given.written[position] if is_own else None, conditions)
            cls = value.cls if isinstance(value, Obj) else value
            if isinstance(cls, Class) and cls.scope.parent is None and cls.node.name:
                callee = callee._replace(name=cls.node.name)
            found.append(callee)
    return found


def _compose(vm: Machine, given: Arguments) -> Value:
    def apply(vm: Machine, decorated: Arguments) -> Value:
        for _, decorator in flattened(Seq(given.positional)):
            if not isinstance(decorator, Library | Unknown):
                vm.call_with(decorator, decorated)
        return NONE

    return Builtin(apply)


def _decorating_at(vm: Machine) -> ir.Site | None:
    """The compiler turns decorators into a call of its helper."""
    match vm.call_stack[-1:]:
        case [ir.Decorate() as frame]:
            return frame.at
        case [ir.Call() as frame] if ir.called_name(frame) == "__decorate":
            return frame.at
    return None


def _at_decorator(vm: Machine, piece: Piece) -> Piece:
    """Place a path at the decorator that is being applied, which may be the project's own around Nest's."""
    for frame in reversed(vm.call_stack):
        decorator = frame.decorator if isinstance(frame, ir.Decorate) else frame.callee
        if isinstance(decorator, ir.Call) and decorator.decorates:
            if decorator.at == piece.place.call:
                break
            return replace(piece, place=Place(decorator.at), is_static=False)
    return piece
