"""Django's signals and Blinker's, with the receivers that they run."""

import re
from collections.abc import Iterator
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import site_of
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.python.reading import is_followed, owner_node, receiver
from unwind_analysis.evaluate.budget import ThrownError
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Class,
    Closure,
    Library,
    Seq,
    Value,
    is_none,
    native_of,
    text_of,
)
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.syntax import nodes_in
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.python.declarations import made_with, statements_of, undecorated

_SIGNAL = re.compile(r"(django\.dispatch|blinker|flask\.signals)\b.*[sS]ignal\(\)|django\.[\w.]*signals\.\w+")
_CONNECTS = ("connect", "connect_via")
_TESTS = re.compile(r"(^|/)(tests?/|test_|tests\.py$|conftest\.py$)")


class Signals(Effect):
    name = "python-signals"
    title = "Django's signals and Blinker"
    covers = (
        "`send`, a model's signals on saving and deleting, and the receivers that a module connects with "
        "`@receiver` or `connect`"
    )
    omits = "Receivers that are connected within a function, and `m2m_changed`"
    calls = frozenset({"send", "send_robust", "asend", "asend_robust", "send_async"})

    def perform(self, call: Call) -> Value | None:
        signal = native_of(receiver(call) or NONE)
        if is_followed(call) or not isinstance(signal, Library) or not _SIGNAL.fullmatch(signal.path):
            return None
        variable = (ir.label(owner_node(call.node.callee)) or "").rpartition(".")[2]
        values = {name: text for name, text in call.fields().items() if name != "sender"}
        step = call.tracer.add(Step("event", text_of(made_with(signal).get(0)) or variable, values=values))
        receivers = self.receivers(signal, variable, call.arguments.at(0, "sender"))
        self.deliver(call.tracer, step, receivers, call.arguments)
        return unknown()

    def receivers(self, signal: Library, variable: str, sender: Value) -> list[Value]:
        listed = self.session.once(("receivers", variable), partial(self._connections, variable))
        return [
            function
            for connected, wanted, function in map(
                self.vm.items, listed.items if isinstance(listed, Seq) else ()
            )
            if _is_same(connected, signal) and (is_none(wanted) or _is_sender(wanted, sender))
        ]

    def deliver(self, tracer: Tracer, step: Step, receivers: list[Value], given: Arguments) -> None:
        with tracer.inside(step):
            for function in receivers:
                try:
                    self.vm.call_with(function, Arguments(given.positional, given.named, is_open=True))
                except ThrownError:
                    continue

    def _connections(self, variable: str) -> Value:
        name = re.escape(variable).encode()
        pattern = re.compile(rb"%b\.connect|receiver\([\w\s.,(\[=]*%b\b" % (name, name))
        candidates = self.session.memory.matching(re.compile(name)) if variable else ()
        paths = (one for one in sorted(candidates) if pattern.search(self.session.memory.text(one) or b""))
        return Seq([one for path in paths if not _TESTS.search(path) for one in self._within(path, variable)])

    def _within(self, path: str, variable: str) -> Iterator[Value]:
        """Yield a signal, a sender and a function for each connection that a module makes."""
        scope = self.vm.load(self.vm.module(path))
        for node, decorators in map(undecorated, statements_of(self.vm, path)):
            for written in decorators if isinstance(node, ir.Function) else [node]:
                signals, sender, function = _connection(written)
                if not any(getattr(one, "name", None) == variable for one in nodes_in([signals])):
                    continue
                called = Closure(node, scope, node.flavor) if isinstance(node, ir.Function) else None
                target = called or (function and self.vm.eval(function, scope))
                connected = self.vm.eval(signals, scope) if signals else NONE
                for signal in connected.items if isinstance(connected, Seq) else [connected]:
                    if isinstance(target, Closure | Bound):
                        yield Seq(
                            [native_of(signal), self.vm.eval(sender, scope) if sender else NONE, target]
                        )


def _connection(written: ir.Node) -> tuple[ir.Node | None, ir.Node | None, ir.Node | None]:
    """Take a decorator or a call apart into its signals, its sender and its receiver."""
    callee, given = (written.callee, written.arguments) if isinstance(written, ir.Call) else (written, ())
    named = {ir.keyword(one): one.value for one in given if isinstance(one, ir.Pair)}
    first, second, *_ = (*(one for one in given if not isinstance(one, ir.Pair)), None, None)
    name = getattr(callee, "name", None)
    if name == "receiver":
        return first or named.get("signal"), named.get("sender"), None
    if name in _CONNECTS:
        return owner_node(callee), named.get("sender") or second, first or named.get("receiver")
    return None, None, None


def _is_same(first: Value, second: Library) -> bool:
    if not isinstance(first, Library):
        return False
    return first.path.rpartition(".")[2] == second.path.rpartition(".")[2] and site_of(first) == site_of(
        second
    )


def _is_sender(wanted: Value, sender: Value) -> bool:
    """Django also takes a model's label."""
    if isinstance(wanted, Library) and isinstance(sender, Library):
        return wanted.path == sender.path
    label = (text_of(wanted) or "").rpartition(".")[2].lower()
    return wanted is sender or (isinstance(sender, Class) and label == (sender.node.name or "").lower())
