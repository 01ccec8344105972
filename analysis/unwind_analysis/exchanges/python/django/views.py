"""What every class-based view inherits: `dispatch`, and the lookup of rows."""

from __future__ import annotations

from functools import partial

from unwind_analysis.detail.exchange import Part
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Closure,
    Library,
    Obj,
    Seq,
    Value,
    innermost_function,
)
from unwind_analysis.exchanges.python.django.chain import (
    Chain,
    Decorator,
    Next,
    Rest,
    Sent,
    decorator_of,
    decorators_around,
)
from unwind_analysis.exchanges.python.django.request import Request
from unwind_analysis.exchanges.python.django.responses import NOT_FOUND
from unwind_analysis.frameworks.django.views import ON_DISPATCH, ON_HANDLER
from unwind_analysis.guards.python.django.mixins import check_base, is_guard
from unwind_analysis.orms.python.django import DjangoModels
from unwind_analysis.orms.python.django.declarations import attribute, last_name, library_paths, setting_of
from unwind_analysis.orms.python.django.rows import QuerySet, Row, touched
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.routing.records import Callee


class View(Part):
    """The library's part of a view. A method `on_x` is its member `x`, unless the project overrides that."""

    def __init__(self, chain: Chain, cls: Value, request: Request, handler: str) -> None:
        super().__init__(chain.exchange)
        self.chain = chain
        self.vm = chain.vm
        self.cls = cls
        self.request = request
        self.handler = handler
        self.paths = library_paths(self.vm, cls)
        self.orm = self.exchange.session.model(DjangoModels)
        self.this = Obj(cls if isinstance(cls, Class) else None, native=self)
        self.at = cls.node.at if isinstance(cls, Class) else chain.site
        self._line = classes.ancestry(self.vm, cls) if isinstance(cls, Class) else [cls]
        self._proceed: Next | None = None

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        method = getattr(self, f"on_{name}", None)
        return method and Builtin(lambda _, given: method(given))

    def serve(self, given: Arguments) -> Value:
        keywords = Obj(is_map=True, slots=dict(given.named.items()))
        self.this.slots.update(request=self.request, args=Seq(given.positional[1:]), kwargs=keywords)
        if self.overrides("setup"):
            self.exchange.run(lambda: self.ask("setup", given))
        if self.handler == "dispatch":
            return self._guarded(self._line, partial(self.run_method, "dispatch", ON_DISPATCH), given)
        own = self.overrides("dispatch")
        # A mixin runs before the `dispatch` of each class that comes after it.
        position = self._line.index(own.owner) if own and own.owner in self._line else 0
        inner = partial(self._guarded, self._line[position:], self.respond)
        outer = partial(self._dispatch_by, own, inner) if own else inner
        decorators = self._decorators("dispatch", ON_DISPATCH)
        return self.chain.decorate(
            decorators, partial(self._guarded, self._line[:position], outer), given, self.this
        )

    def respond(self, given: Arguments) -> Value:
        """Do what the library's `dispatch` does."""
        return self.run_method(self.handler, ON_HANDLER, given)

    def run_method(self, name: str, option: str, given: Arguments) -> Value:
        def handle(passed: Arguments) -> Value:
            return self.chain.handle(lambda: self.chain.enter(self._undecorated(name), passed))

        return self.chain.decorate(self._decorators(name, option), handle, given, self.this)

    def overrides(self, name: str) -> Closure | None:
        found = attribute(self.vm, self.cls, name)
        return innermost_function(found) if found else None

    def ask(self, name: str, given: Arguments | None = None) -> Value:
        return self.vm.call_with(self.vm.member(self.this, name), given or Arguments())

    def tell(self, name: str, *given: Value) -> Value:
        return self.ask(name, Arguments(list(given)))

    def hand_over(self, name: str, given: Arguments) -> Value:
        """Call a method that does the handler's work."""
        return self.chain.enter(self.vm.member(self.this, name), given)

    def option(self, *names: str) -> Value | None:
        return setting_of(self.vm, self.this, *names)

    def model(self) -> Value | None:
        return self.orm.model_behind(self.option("queryset", "model"))

    def on_dispatch(self, given: Arguments) -> Value:
        return self._proceed.call(self.vm, given) if self._proceed else unknown()

    def on_setup(self, given: Arguments) -> Value:
        return NONE

    def on_get_queryset(self, given: Arguments) -> Value:
        model = self.model()
        if not model or not touched(self.vm, self.orm.tables, model):
            return unknown()
        declared = self.option("queryset")
        return declared if isinstance(declared, QuerySet) else QuerySet(self.orm.tables, model)

    def row_among(self, rows: Value) -> Value:
        self.orm.on_use("find", rows)
        self.vm.note_thrown(NOT_FOUND, self.exchange.here)
        model = self.orm.model_behind(rows) or self.model()
        return Row(self.orm.tables, model) if model else unknown()

    def _dispatch_by(self, own: Closure, rest: Rest, given: Arguments) -> Value:
        def run(proceed: Next) -> Value:
            self._proceed = proceed
            return self.chain.enter(self._undecorated("dispatch"), given)

        def complete(passed: Arguments) -> Value:
            """An override may leave arguments out of what it passes on."""
            return rest(Arguments(passed.positional or given.positional, given.named | passed.named))

        return self.chain.wrap(Callee(own.qualified_name, definition=own.node.at), run, complete, given)

    def _guarded(self, bases: list[Value], rest: Rest, given: Arguments) -> Value:
        for base in bases:
            if isinstance(base, Class) or not is_guard(base):
                continue
            callee = Callee(
                last_name(base.path) if isinstance(base, Library) else "a base class", definition=self.at
            )
            if not self.chain.gate(callee, partial(check_base, self.exchange, base, self.this)):
                return Sent()
        return rest(given)

    def _undecorated(self, name: str) -> Value:
        own = self.overrides(name)
        return Bound(own, self.this) if own else self.vm.member(self.this, name)

    def _decorators(self, name: str, option: str) -> list[Decorator]:
        applied, method = self.exchange.option(option), attribute(self.vm, self.cls, name)
        found = [decorator_of(one) for _, one in flattened(applied)] if applied else []
        return found + (decorators_around(method, lambda one: one, takes_self=True) if method else [])
