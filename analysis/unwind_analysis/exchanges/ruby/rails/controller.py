"""A controller's instance, which knows on which ways through the code it has answered."""

from collections.abc import Hashable, Iterable
from functools import cached_property, partial

from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.budget import ThrownError
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Builtin, Conditions, Const, Native, Value
from unwind_analysis.exchanges.ruby.macros import Declared, bases_of
from unwind_analysis.exchanges.ruby.rails.params import Params, RouteText
from unwind_analysis.languages.ruby.objects import Instance, Namespace

# The question whether the step has answered so far.
HALTS = ("method", "performed?")
# The questions which gems the class inherits from, and what it rescues.
BASES = ("method", "<bases>")
RESCUES = ("method", "<rescues>")

_Way = frozenset[tuple[int, bool]]

# How many of the latest answers are weighed, since the work can double with each.
_MOST_WAYS = 16
# This many calls below a callback of the whole application, the route is taken as not known. Such a callback
# is costly, and could otherwise not be replayed for another action.
_BLIND_DEPTH = 2
_OF_THE_ROUTE = ("class", "action_name", "controller_name", "controller_path")


class Controller(Instance, Part):
    """`halts` are the conditions under which the current step has answered.

    `asked` are the methods that the step has looked up, and the `facts` of the route that it has used.
    `entered` are the project's methods that it has called.
    """

    def __init__(self, exchange: Exchange, cls: Namespace, path: str, action: str) -> None:
        Native.__init__(self)
        self.exchange = exchange
        self.cls = cls
        self.facts = {"controller": path, "action": action, "verb": exchange.linked.method}
        self.asked: set[tuple[str, Hashable]] = set()
        self.entered: set[Value] = set()
        self.halts: list[Conditions] = []
        # The format of the `respond_to` block that is running.
        self.format: str | None = None
        # Whether code that is not followed may have set its variables, or answered.
        self.is_open = False

    @cached_property
    def params(self) -> Params:
        return Params(self.exchange, self.route_text, {})

    @property
    def path(self) -> str:
        return self._fact("controller")

    @property
    def action(self) -> str:
        return self._fact("action")

    @property
    def verb(self) -> str:
        return self._fact("verb")

    def has_verb(self, verb: str) -> bool:
        self.asked.add(("verb", verb))
        return self.facts["verb"] == verb

    def route_text(self, fact: str) -> Value:
        return RouteText(None, fact=fact, read=partial(self._fact, fact))

    @property
    def bases(self) -> list[str]:
        self.asked.add(BASES)
        return bases_of(self.exchange.vm, self.cls)

    @property
    def is_api(self) -> bool:
        return "ActionController::API" in self.bases

    @property
    def has_answered(self) -> bool:
        """Whether it has, or has thrown, on every way to here. An anonymous probe has default settings."""
        vm = self.exchange.vm
        known, ways = list(vm.conditions), [*(one.conditions for one in vm.thrown), *self.halts]
        if self.exchange.is_anonymous:
            tests = (one for way in ways for one in way if one.is_default is not None)
            known += (one if one.is_default else one.opposite for one in tests)
        return is_exhaustive(ways, tuple(known))

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in _OF_THE_ROUTE and self.params.prefers_query and self.exchange.vm.depth >= _BLIND_DEPTH:
            return Builtin(lambda *_: unknown())
        if name.startswith("@"):
            return unknown() if self.is_open else NONE
        self.asked.add(("method", name))
        return None

    def answer(self, reply: Reply) -> Value:
        self.exchange.respond(reply)
        self.halt()
        return Const(True)

    def halt(self) -> None:
        self.halts.append(self.exchange.vm.conditions)

    def turn_away(self) -> None:
        """End a request without credentials, as a guard does that has just been declared."""
        if self.exchange.is_anonymous:
            self.halt()
            raise ThrownError(len(self.exchange.vm.conditions))

    def doubt(self) -> Value:
        """Take note of code that is not followed, and that may decide who gets in."""
        self.exchange.current.is_opaque = self.is_open = True
        return unknown()

    def _fact(self, name: str) -> str:
        self.asked.add((name, None))
        return self.facts[name]


class ControllerMethods(Model):
    """A library that adds methods to controllers."""

    def helper(self, controller: Controller, called: Declared) -> Value | None:
        """Give the result of a method, or of the callback that a macro of this name adds."""
        return None


def is_exhaustive(ways: Iterable[Conditions], known: Conditions) -> bool:
    """Say whether one of the ways is always taken, once the known conditions hold."""
    left = [frozenset((one.token, one.holds) for one in way) for way in list(ways)[-_MOST_WAYS:]]
    return _covers(_given(left, frozenset((one.token, one.holds) for one in known)))


def _given(ways: list[_Way], facts: _Way) -> list[_Way]:
    denied = {(token, not holds) for token, holds in facts}
    return [way - facts for way in ways if not way & denied]


def _covers(ways: list[_Way]) -> bool:
    if not ways or not all(ways):
        return bool(ways)
    token, holds = min(ways[-1])
    return all(_covers(_given(ways, frozenset({(token, one)}))) for one in (not holds, holds))
