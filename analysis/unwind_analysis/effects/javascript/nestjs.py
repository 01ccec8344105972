"""What Nest calls on the code's behalf: one of several providers, and the listeners of an event."""

import re
from collections.abc import Iterator
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail import foreign
from unwind_analysis.detail.chains import arguments_of, flag_of, option_of, texts_of
from unwind_analysis.effects.javascript.events import event_step
from unwind_analysis.effects.javascript.reading import library_of
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Closure,
    Library,
    Unknown,
    Value,
    base_of,
    innermost_function,
)
from unwind_analysis.exchanges.javascript.nestjs.providers import evaluated, providers_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.orms.javascript.watching import nodes_of
from unwind_analysis.typings.inheritance import owners_of
from unwind_analysis.typings.javascript.decorators import decorators_of
from unwind_analysis.typings.javascript.typescript import TypeScript

_EMITTER = "@nestjs/event-emitter"
_FACTORY = "@nestjs/config.registerAs()"
_LISTENS = re.compile(rb"@OnEvent\(")
_CHOOSES_A_MODULE = re.compile(rb"\?\s*\w+Module\s*:\s*\w+Module\b")


class Providers(Effect):
    name = "nestjs-providers"
    title = "Nest's providers"
    covers = "An abstract class with several providers, where a setting's default chooses one's module"
    omits = "A choice that is made in any other way, whose calls stay unresolved"
    packages = (_FACTORY,)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        """What `registerAs` makes gives its settings when it is called."""
        given = arguments_of(callee) if isinstance(callee, Library) and callee.path == _FACTORY else None
        return self.vm.call(given.at(1)) if given else None

    def perform(self, call: Call) -> Value | None:
        receiver = None if call.is_own else call.receiver
        declared = self.session.types.of(receiver) if receiver and providers_of(self.session) else None
        cls = base_of(declared) if declared else None
        offered = providers_of(self.session).get(cls.node.name or "", []) if isinstance(cls, Class) else []
        if len(offered) < 2:
            return None
        unused = self.session.memo(self.name, lambda: frozenset(self._passed_over()), frozenset[str]())
        used = [one for one in offered if one[0] not in unused]
        provider = evaluated(self.session, *used[0]) if len(used) == 1 else None
        if not isinstance(provider, Class):
            return None
        method = self.vm.member(self.session.types.instance(provider), call.name)
        return call.redirect(method) if innermost_function(method) else None

    def _passed_over(self) -> Iterator[str]:
        """Yield the files of the modules that are imported only when a setting is changed."""
        for path in self.session.memory.matching(_CHOOSES_A_MODULE):
            for node in nodes_of(self.vm.sources.body(path, ())):
                if isinstance(node, ir.Ternary) and isinstance(node.then, ir.Name):
                    holds = truth(self.vm, evaluated(self.session, path, node.test))[0]
                    other = evaluated(self.session, path, node.otherwise if holds else node.then)
                    if holds is not None and isinstance(other, Class):
                        yield other.node.at.path


class Listeners(Effect):
    name = "nestjs-listeners"
    title = "Nest's listeners"
    covers = "The methods with `@OnEvent`, which run when the event is emitted"
    omits = "Wildcards, and a listener with `async` or `nextTick`, which runs later"
    calls = frozenset({"emit", "emitAsync"})

    def perform(self, call: Call) -> Value | None:
        if call.is_own or not library_of(self.session, call.callee).startswith((_EMITTER, "eventemitter2")):
            return None
        step = call.stands_for(call.tracer.add(event_step(call, 0)))
        found = self.session.memo(
            self.name, lambda: list(self._listeners()), list[tuple[str, ir.Site, str]]()
        )
        for _, at, name in (one for one in found if one[0] == step.name):
            for cls in (one for one in self.session.model(TypeScript).classes(at.path) if one.node.at == at):
                self._tell(call, self.vm.member(self.session.types.instance(cls), name))
        return call.proceed()

    def _tell(self, call: Call, listener: Value) -> None:
        """Nest logs what a listener throws, and the request goes on."""
        outer, self.vm.thrown = self.vm.thrown, []
        try:
            foreign.call_back(self.vm, listener, Arguments(call.arguments.positional[1:]))
        finally:
            self.vm.thrown = outer

    def _listeners(self) -> Iterator[tuple[str, ir.Site, str]]:
        for path in self.session.memory.matching(_LISTENS):
            for cls in self.session.model(TypeScript).classes(path):
                methods = (one for owner in owners_of(self.vm, cls) for one in owner.slots.values())
                for method in (one for one in methods if isinstance(one, Closure) and one.node.decorators):
                    for note in decorators_of(self.session, method).of(_EMITTER):
                        flags = map(partial(option_of, self.vm, note.options), ("async", "nextTick"))
                        events = [] if any(map(flag_of, flags)) else texts_of(note.arguments.get(0))
                        yield from ((one, cls.node.at, method.node.name or "") for one in events)
