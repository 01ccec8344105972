"""The evaluator's state, and the operations that languages and framework models build on."""

from __future__ import annotations

import logging
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

from unwind_analysis import ir
from unwind_analysis.evaluate import bindings, branches, calls, classes, expressions, members, statements
from unwind_analysis.evaluate.budget import Budget, OverrunError
from unwind_analysis.evaluate.restoring import Restoring
from unwind_analysis.evaluate.semantics import Semantics
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Closure,
    Condition,
    Conditions,
    Frame,
    Handler,
    Lazy,
    Library,
    Many,
    Maybe,
    Module,
    Obj,
    Origin,
    Scope,
    Seq,
    Store,
    Unknown,
    Value,
    Visit,
    unknown_from,
)
from unwind_analysis.limits import MAX_IMPORT_DEPTH, MAX_LIST_LENGTH, MODULE_COST

BodyId = tuple[str, ir.BodyKey]

_log = logging.getLogger(__name__)


class Wiring(Protocol):
    """Where in the project routing may happen, as far as its syntax shows."""

    def in_file(self, path: str) -> bool: ...

    def in_folder(self, folder: str) -> bool: ...

    def in_body(self, path: str, key: ir.BodyKey) -> bool:
        """Say whether the body, or one nested in it, has a candidate site."""

    def directly_in_body(self, path: str, key: ir.BodyKey) -> bool: ...

    def is_site(self, site: ir.Site) -> bool: ...

    def is_named_in(self, names: frozenset[str | None]) -> bool:
        """Say whether one of the names is that of a function or class that makes an application."""

    def methods_named(self, name: str) -> list[BodyId]:
        """Return the functions of this name that have candidate sites."""


class Watcher(Protocol):
    """It is told of what runs, and runs it."""

    def watch_call(
        self, node: ir.Call, callee: Value, arguments: Arguments, proceed: Callable[[], Value]
    ) -> Value: ...

    def watch_arm(self, condition: Condition, action: Callable[[], branches.Result]) -> branches.Result: ...

    def watch_return(self, node: ir.Jump) -> None: ...


class Machine:
    # Tests switch this on, so that a model that raises fails them.
    strict = False
    # Whether this machine reads types, schemas and throws, which start-up passes over.
    reads_details = False

    def __init__(self, language: Semantics, wiring: Wiring, budget: Budget) -> None:
        self.language = language
        self.sources = language.sources
        self.wiring = wiring
        self.budget = budget
        self.library: dict[str, Handler] = dict(language.library)
        # What the project's classes inherit from a library's. Each gets the class as its first argument.
        self.class_methods: dict[str, Handler] = {}
        # Library names that stand for a value of this start-up, such as the current application.
        self.library_values: dict[str, Callable[[], Value | None]] = {}
        # By name, what a model gives any class of a library, and any class that inherits from one.
        self.class_values: dict[str, Callable[[Value], Value | None]] = {}
        # Modules whose imports all run in their turn, as the framework counts on their effects.
        self.eager_importers: set[str] = set()
        # Makes a stand-in for an unknown value whose declared type is this library path.
        self.stand_ins: dict[str, Handler] = {}
        # Libraries that models know beyond those in `library`. A folder of the same name is not one.
        self.packages: set[str] = set()
        self.routing_members: set[str] = set()
        # Named arguments of candidate sites that routing never needs, and that are not evaluated.
        self.detail_arguments: set[str] = set()
        # The starts of library paths whose literal options are evaluated only as far as they are read.
        self.lazy_options: tuple[str, ...] = ()
        # By a method's name, what evaluates a call of it, receiver and all. It gives None to decline.
        self.intercepts: dict[str, Callable[[ir.Call, Scope], Value | None]] = {}
        # By an operator, what a model says of its operands before the language does.
        self.operators: dict[str, Callable[[list[Value]], Value | None]] = {}
        # Gives the value that the user has supplied for what an expression reads, if there are any.
        self.settle: Callable[[ir.Node, Value], Value] | None = None
        self.watcher: Watcher | None = None
        self.conditions: Conditions = ()
        self.journal: branches.Journal | None = None
        self.call_stack: list[ir.Call | ir.Decorate] = []
        self.last_arguments: dict[ir.Site, Arguments] = {}
        # The calls that are written as decorators on each function or class.
        self.decorating: dict[Value, list[ir.Call]] = {}
        self.running: list[tuple[Closure, int]] = []
        self.modules: dict[str, Module] = {}
        self.entry_modules: set[str] = set()
        self.definitions: dict[BodyId, Closure | Class] = {}
        self.entered: dict[BodyId, int] = {}
        self.visits: dict[ir.Site, Visit] = {}
        # The library call that gave each modelled object.
        self.origins: dict[Value, Origin] = {}
        self.faults: set[str] = set()
        self.has_lost_import = False
        # The function that the sweep is running on its own, if any.
        self.swept: BodyId | None = None
        self._import_depth = 0
        self._forcing = 0
        self._provisional: list[Lazy] = []

    def eval(self, node: ir.Node, scope: Scope) -> Value:
        value = expressions.EVALUATORS[type(node)](self, node, scope)
        return self.settle(node, value) if self.settle else value

    def run(self, block: ir.Block, scope: Scope) -> ir.Exit | None:
        return statements.run_block(self, block, scope)

    def call(self, callee: Value, *positional: Value) -> Value:
        return calls.call(self, callee, Arguments(list(positional)))

    def call_with(self, callee: Value, arguments: Arguments) -> Value:
        return calls.call(self, callee, arguments)

    def member(self, owner: Value, name: str) -> Value:
        return members.member(self, owner, name)

    def item(self, owner: Value, key: Value) -> Value:
        return members.item(self, owner, key)

    def bind(self, function: Value, this: Value) -> Value:
        return members.bind(self, function, this)

    def items(self, value: Value) -> list[Value]:
        """Return what iterating yields. An item can be a `Maybe`, or a `Many` for what is not known."""
        return members.items(self, value)

    def each(self, value: Value, action: Callable[[Value], Value]) -> Value:
        """Apply the action to the value, or to each alternative under its conditions."""
        return branches.each_alternative(self, value, action)

    def new_list(self, items: list[Value]) -> Seq:
        if len(items) > MAX_LIST_LENGTH:
            items = [Many(f"a list is longer than {MAX_LIST_LENGTH} items")]
        return Seq(items, self.conditions)

    def append(self, target: Seq, values: list[Value], position: int | None = None) -> None:
        """Add to a list. Items remember the conditions that arose since the list was made."""
        if added := self.conditions_since(target.born):
            values = [value if isinstance(value, Many) else Maybe(((added, value),)) for value in values]
        position = len(target.items) if position is None else position
        target.items[position:position] = values
        if len(target.items) > MAX_LIST_LENGTH:
            target.items = self.new_list(target.items).items

    def conditions_since(self, born: Conditions) -> Conditions:
        if self.conditions is born:
            return ()
        return tuple([condition for condition in self.conditions if condition not in born])

    def write(self, store: Store, key: Hashable, value: Value) -> None:
        journal = self.journal
        if journal is not None and store.serial < journal.serial:
            journal.before.setdefault((store, key), store.slots.get(key))
        store.slots[key] = value

    def read(self, store: Store, key: Hashable) -> Value | None:
        value = store.slots.get(key)
        return self.force(value) if type(value) is Lazy else value

    def force(self, lazy: Lazy) -> Value | None:
        """Compute a lazy binding. One that depends on itself counts as not bound."""
        if lazy.value is not None or lazy.is_running:
            return lazy.value
        lazy.is_running = True
        self._forcing += 1
        try:
            with self.detached():
                value = lazy.compute()
        finally:
            lazy.is_running = False
            self._forcing -= 1
            while self._provisional and not self._forcing:
                self._provisional.pop().value = None
        # What a running module lacks, it may yet define, though not before the outermost binding is computed.
        is_provisional = isinstance(value, Unknown) and value.is_lost_module
        if not lazy.is_live and (self._forcing or not is_provisional):
            lazy.value = value
            if is_provisional:
                self._provisional.append(lazy)
        return value

    def module(self, path: str) -> Module:
        """Return a module without running it."""
        if path not in self.modules:
            self.modules[path] = Module(path)
        return self.modules[path]

    def load(self, module: Module) -> Scope:
        """Run a module, unless it has run or is running, and return its scope."""
        if module.scope is not None:
            return module.scope
        scope = Scope(None, Frame(module, conditions=self.conditions))
        if self._import_depth >= MAX_IMPORT_DEPTH:
            return scope
        module.scope = scope
        module.is_on_demand = self._forcing > 0 and not self.wiring.in_file(module.path)
        self.budget.patience -= MODULE_COST
        self.language.prepare_module(self, module, scope)
        if body := self.enter(module.path, ()):
            self._import_depth += 1
            forcing, self._forcing = self._forcing, 0
            try:
                self.run_once(body, scope)
            finally:
                self._import_depth -= 1
                self._forcing = forcing
        return scope

    def run_once(self, body: ir.Body, scope: Scope) -> None:
        """Run a module's or a class's body, whose effects outlast whichever branch or call needed it."""
        with self.detached(self.conditions), self.budget.for_wiring():
            try:
                self.run(body.statements, scope)
            except OverrunError:
                self.budget.overran.add(scope.frame.module.path)

    def enter(self, path: str, key: ir.BodyKey) -> ir.Body | None:
        body = self.sources.body(path, key)
        if body is not None:
            self.entered[path, key] = self.entered.get((path, key), 0) + 1
        return body

    def detached(self, conditions: Conditions = ()) -> Restoring:
        """Run something that really happens at another time than the current branch and calls."""
        saved = self.conditions, self.journal, self.call_stack, self.running, self.swept
        self.conditions, self.journal, self.call_stack, self.swept = conditions, None, [], None
        self.running = []
        return Restoring(self._attach, saved)

    def under(self, conditions: Conditions) -> Restoring:
        saved = self.conditions
        self.conditions = branches.joined(saved, conditions)
        return Restoring(self._set_conditions, saved)

    def _attach(self, saved: tuple[Any, ...]) -> None:
        self.conditions, self.journal, self.call_stack, self.running, self.swept = saved

    def _set_conditions(self, conditions: Conditions) -> None:
        self.conditions = conditions

    # From here to `guarded` is how start-up treats what it does not follow. A subclass can look closer.

    def call_function(self, function: Closure, this: Value | None, arguments: Arguments) -> Value:
        return calls.call_with_patience(self, function, this, arguments)

    def call_foreign(self, callee: Value, arguments: Arguments) -> Value:
        return calls.call_foreign(self, callee, arguments)

    def construct_foreign(self, instance: Obj, base: Library, arguments: Arguments) -> None:
        """Take note of what a library's constructor is given."""

    def inherit(self, declared: Value, this: Value, name: str) -> Value:
        """Return a class's member as it is seen from an instance or from a subclass."""
        return members.bind(self, declared, this)

    def absent_member(self, owner: Value, name: str) -> Value:
        return members.assumed_member(self, owner, name)

    def member_by_type(self, owner: Unknown | Library, name: str) -> Value | None:
        return classes.member_by_declared_type(self, owner, name)

    def subscript(self, generic: Class | Library, key: Value) -> Value:
        """Subscripting a class gives a generic's instance, which has the same members."""
        return generic

    def declare(self, value: Value, annotation: ir.Node | None, full: ir.Node | None, scope: Scope) -> Value:
        return bindings.declare_class(self, value, annotation, scope)

    def compare(self, operator: str, operands: list[Value]) -> Value | None:
        """Apply an operator before the language does."""
        return None

    def throw(self, node: ir.Jump, scope: Scope) -> None:
        """Take note of what is thrown."""

    def attempt(self, node: ir.Try, scope: Scope) -> ir.Exit | None:
        return statements.attempt_hopefully(self, node, scope)

    def remembering(self, subject: Value, *, is_lasting: bool = False) -> AbstractContextManager[None]:
        """Surround work whose result stays in the subject. `recall` follows each later use of it."""
        return nullcontext()

    def recall(self, subject: Value) -> None:
        """Account for the use of a result that was worked out earlier."""

    def guarded(self, handler: Handler, arguments: Arguments) -> Value:
        """Call a model. A fault in it costs this one value."""
        try:
            return handler(self, arguments)
        except Exception as error:
            self.contain(error, self.call_stack[-1].at.path if self.call_stack else ".")
            return Unknown("Unwind failed to evaluate it")

    def contain(self, error: Exception, path: str) -> None:
        """Let a fault of ours cost one value or one statement. A value that contains itself is no fault."""
        if not isinstance(error, RecursionError):
            if self.strict:
                raise error
            _log.error("Unwind failed on a statement in %s: %r", path, error)
            self.faults.add(path)

    @staticmethod
    def many(value: Value) -> Many:
        lost = unknown_from(value)
        return Many(lost.reason, is_lost_module=lost.is_lost_module)
