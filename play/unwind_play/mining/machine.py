"""Run statements in order. Where a test is not known, both arms run in doubt, and nothing in them counts."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from unwind_analysis import ir
from unwind_play.mining import calls, expressions, members, modules, operators
from unwind_play.mining.record import Claim, Event, Obstacle, Request
from unwind_play.mining.sources import Sources
from unwind_play.mining.values import (
    HOLE,
    MISSING,
    UNDEFINED,
    Encoded,
    Module,
    Named,
    Outside,
    Scope,
    Unknown,
    Value,
)

Reader = Callable[["Machine", Outside, list[Value], Named], Value]

_MOST_STEPS = 60_000
_MOST_REQUESTS = 200
_FAILS = "fail"


class TooLongError(Exception):
    pass


class Machine:
    """It lives for one file, whose tests share its modules as they do in a run."""

    def __init__(self, sources: Sources, readers: list[Reader]) -> None:
        self.sources, self.language, self.readers = sources, sources.language, readers
        self.modules: dict[str, Module] = {}
        self.symbols: list[Value] = []
        # What importing the test code did, which holds for all of its tests.
        self.at_import: list[Event] = []
        self.events = self.at_import
        self.at: ir.Site | None = None
        self.dropped: list[ir.Site | None] = []
        self.claimed = self.doubt = self.depth = self._depth_of_doubt = self._steps = 0
        self.caller: str | None = None
        self.collected: list[list[Value]] = []

    @contextmanager
    def testing(self, at: ir.Site) -> Iterator[list[Event]]:
        outer, self.events = self.events, []
        self.at, self.caller = at, None
        self._steps, self.claimed, self.dropped = 0, 0, []
        try:
            yield self.events
        except (TooLongError, RecursionError):
            self.events.insert(0, Obstacle("is too long to follow", self.at))
        finally:
            self.events = outer

    @contextmanager
    def unheard(self) -> Iterator[None]:
        """What the application does as it starts is no set-up of a test."""
        outer, self.events = (self.events, self.at), []
        try:
            yield
        finally:
            self.events, self.at = outer

    @contextmanager
    def doubting(self) -> Iterator[None]:
        self._depth_of_doubt = self._depth_of_doubt if self.doubt else self.depth
        self.doubt += 1
        try:
            yield
        finally:
            self.doubt -= 1

    def send(self, request: Request) -> Request:
        """A request that is still being built moves behind those that its arguments made."""
        if self.doubt:
            self.obstruct("makes a request under a condition that is not known")
        if request in self.events:
            self.events.remove(request)
        request.caller, request.at = request.caller or self.caller, request.at or self.at
        self.events.append(request)
        if len(self.events) > _MOST_REQUESTS:
            raise TooLongError
        return request

    def obstruct(self, reason: str) -> None:
        if (obstacle := Obstacle(reason, self.at)) not in self.events:
            self.events.append(obstacle)

    def claim(self, said: Value) -> None:
        for one in said if type(said) is tuple else (said,):
            if isinstance(one, Claim) and not one.is_denied and not self.doubt:
                one.request.claims.append(replace(one, at=self.at))
                self.claimed += 1
            elif one is not True:
                self.dropped.append(self.at)

    def text(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, bool) or value is None:
            return str(value) if self.language == "python" else json.dumps(value)
        if isinstance(value, int | float):
            return str(value)
        self.symbols.append(value)
        return f"\0{len(self.symbols) - 1}\0"

    def symbol(self, value: Value) -> Value:
        """See through a text that is one symbol and no more."""
        found = HOLE.fullmatch(value) if isinstance(value, str) else None
        return self.symbols[int(found[1])] if found else value

    def symbols_in(self, value: Value) -> Iterator[Value]:
        if isinstance(value, str):
            yield from self.symbols_in([self.symbols[int(one)] for one in HOLE.findall(value)])
        elif isinstance(value, dict | list):
            for one in value.values() if isinstance(value, dict) else value:
                yield from self.symbols_in(one)
        else:
            yield from self.symbols_in(value.value) if isinstance(value, Encoded) else [value]

    def evaluate(self, node: ir.Node | None, scope: Scope) -> Value:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise TooLongError
        return None if node is None else expressions.evaluate(self, node, scope)

    def call(self, callee: Value, *given: Value) -> Value:
        return calls.call(self, callee, list(given), {})

    def run(self, block: ir.Block, scope: Scope) -> Value:
        value = None
        for node in block:
            value = self.evaluate(node, scope)
            if isinstance(value, Outside) and isinstance(node, ir.Member):
                # Chai asserts by reading a member.
                self.call(value)
        return value

    def statement(self, node: ir.Node, scope: Scope) -> Value:
        match node:
            case ir.Assign(target, value):
                self.bind(target, result := self.evaluate(value, scope), scope)
                return result
            case ir.Scoped(body):
                return self.run(body, Scope(scope.path, scope, is_block=True))
            case ir.If():
                self._branch(node, scope)
            case ir.Each() | ir.While():
                with suppress(calls.BreakError):
                    self._loop(node, scope)
            case ir.Try(body, _, final):
                try:
                    self.run(body, scope)
                finally:
                    self.run(final, scope)
            case ir.Jump(kind, value):
                result = self.evaluate(value, scope)
                if not self.doubt:
                    raise calls.JUMPS[kind](result)
                if kind is not ir.Exit.THROW and self.depth == self._depth_of_doubt:
                    self.obstruct("goes on under a condition that is not known")
            case ir.Import() | ir.Export():
                modules.declare(self, node, scope)
            case _:
                return Unknown()
        return None

    def bind(self, target: ir.Node, value: Value, scope: Scope) -> None:
        match target:
            case ir.Name(name, binding):
                holder = scope.holder(name) if binding in (ir.Binding.NEAREST, ir.Binding.MODULE) else None
                while binding is ir.Binding.FUNCTION and scope.is_block and scope.parent:
                    scope = scope.parent
                names = (holder or scope).names
                names[name] = Unknown(name) if self.doubt and name in names else value
            case ir.Member(owner, name):
                members.assign(self, self.evaluate(owner, scope), name, value)
            case ir.Index(owner, key):
                members.assign(self, self.evaluate(owner, scope), self.evaluate(key, scope), value)
            case ir.Unpack(parts):
                taken: list[Value] = []
                for part in parts:
                    taken.append(key := self.evaluate(part.key, scope))
                    own = members.item(self, value, key) if part.key else _rest(value, taken[:-1])
                    is_default = own is UNDEFINED and part.default
                    self.bind(part.target, self.evaluate(part.default, scope) if is_default else own, scope)

    def _branch(self, node: ir.If, scope: Scope) -> None:
        test = self.evaluate(node.test, scope)
        holds = operators.truth(self, test)
        if holds is None and _fails(node.then) != _fails(node.otherwise):
            holds = _fails(node.otherwise)
            self.claim(test if holds else operators.denied(self, test))
        if holds is not None:
            self.run(node.then if holds else node.otherwise, scope)
            return
        self.at = node.at
        with self.doubting():
            self.run(node.then + node.otherwise, scope)

    def _loop(self, node: ir.Each | ir.While, scope: Scope) -> None:
        if isinstance(node, ir.While):
            while holds := operators.truth(self, self.evaluate(node.test, scope)):
                with suppress(calls.ContinueError):
                    self.run(node.body, scope)
                self.run(node.update, scope)
            if holds is None:
                with self.doubting():
                    self.run(node.body, scope)
        elif isinstance(source := self.evaluate(node.source, scope), list | dict):
            for one in list(source):
                self.bind(node.target, one, inner := Scope(scope.path, scope, is_block=True))
                with suppress(calls.ContinueError):
                    self.run(node.body, inner)
        else:
            with self.doubting():
                self.bind(node.target, Unknown(), scope)
                self.run(node.body, scope)

    def bound(self, function: Value, this: Value) -> Value:
        return replace(function, this=this) if getattr(function, "this", None) is MISSING else function


def _rest(whole: Value, taken: list[Value]) -> Value:
    if isinstance(whole, dict):
        return {key: one for key, one in whole.items() if key not in taken}
    return whole[len(taken) :] if isinstance(whole, list) else Unknown()


def _fails(block: ir.Block) -> bool:
    for node in block:
        match node:
            case ir.Jump(ir.Exit.THROW):
                return True
            case ir.Scoped(body) if _fails(body):
                return True
            case ir.Call() if ir.called_name(node) == _FAILS:
                return True
    return False
