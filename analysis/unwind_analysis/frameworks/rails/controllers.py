"""Controllers: the method behind `"photos#show"`, and the callbacks that run before it."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Closure,
    Conditions,
    Const,
    Native,
    Value,
    text_of,
)
from unwind_analysis.frameworks.rails.ruby import (
    Call,
    Options,
    describe_object,
    is_set,
    name_of,
    read_call,
    send,
)
from unwind_analysis.routing.places import current_call
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.routing.records import Callee, Place

_FORGERY_CHECK = "verify_authenticity_token"
# Each of these adds one callback, which goes by the name beside it.
_MACROS = {
    "protect_from_forgery": _FORGERY_CHECK,
    "http_basic_authenticate_with": "http_basic_authenticate_with(…)",
    "rate_limit": "rate_limit(…)",
    "allow_browser": "allow_browser(…)",
    "load_and_authorize_resource": "load_and_authorize_resource(…)",
    "authorize_resource": "authorize_resource(…)",
    "load_resource": "load_resource(…)",
}

# The controllers of these gems inherit from the application's, unless they are set up otherwise.
_UNDER_APPLICATION_CONTROLLER = ("Devise", "Clearance::")


class Callback(NamedTuple):
    """One callback being added or skipped. `method` names it if it is a method of the controller.

    `call` declares it, and is that of `macro` if one implies it.
    """

    manner: str
    callee: Callee
    method: str | None
    only: frozenset[str] | None
    excepted: frozenset[str]
    call: Call
    macro: str | None

    def covers(self, action: str) -> bool:
        return (self.only is None or action in self.only) and action not in self.excepted


class Controllers:
    def __init__(self, vm: Machine) -> None:
        self._vm = vm
        self._changes: defaultdict[Value, list[Callback]] = defaultdict(list)
        self._lines: dict[Value, list[Value]] = {}
        self._inherited: dict[Value, list[Callback]] = {}
        for timing in ("before_action", "around_action", "before_filter", "around_filter"):
            vm.library[f"Module#{timing}"] = partial(self._declare, "append")
            for manner in ("append", "prepend", "skip"):
                vm.library[f"Module#{manner}_{timing}"] = partial(self._declare, manner)
        for macro, name in _MACROS.items():
            vm.library[f"Module#{macro}"] = partial(self._declare_implied, "append", name, macro)
        vm.library["Module#skip_forgery_protection"] = partial(
            self._declare_implied, "skip", _FORGERY_CHECK, None
        )

    def link(self, controller: str, class_name: str, action: str) -> tuple[Callee, list[Callee]]:
        """Return the action, and its callbacks in order."""
        cls = self.find(controller, class_name)
        if cls is None:
            return Callee(f"{class_name}#{action}", is_method=True), []
        handler = Callee(f"{name_of(cls)}#{action}", None, self._definition(cls, action), is_method=True)
        return handler, [one.callee for one in self.callbacks(cls, action)]

    def find(self, controller: str, class_name: str) -> Value | None:
        return self._class(class_name) or self._class_elsewhere(controller, class_name)

    def callbacks(self, cls: Value, action: str) -> list[Callback]:
        chain: list[Callback] = []
        for change in self._changes_of(cls):
            chain = _changed(chain, change, action)
        return chain

    def _class(self, name: str) -> Value | None:
        cls = send(self._vm, Const(name), "safe_constantize")
        return cls if isinstance(cls, Native) and cls.is_a("Class") else None

    def _class_elsewhere(self, controller: str, name: str) -> Value | None:
        """An application can add any folder to those from which constants are loaded."""
        ending = f"/{controller}_controller.rb"
        for path in self._vm.sources.named(ending.rpartition("/")[2]):
            if path.endswith(ending):
                with self._vm.detached():
                    self._vm.load(self._vm.module(path))
        return self._class(name)

    def ancestors(self, cls: Value) -> list[Value]:
        if cls not in self._lines:
            line = self._lines[cls] = self._vm.items(send(self._vm, cls, "ancestors"))
            is_gems = (name_of(line[-1]) or "").startswith(_UNDER_APPLICATION_CONTROLLER)
            if is_gems and (parent := self._class("ApplicationController")):
                line += [one for one in self.ancestors(parent) if one not in line]
        return self._lines[cls]

    def _changes_of(self, cls: Value) -> list[Callback]:
        if cls not in self._inherited:
            self._inherited[cls] = [
                one._replace(callee=one.callee._replace(definition=self._definition(cls, one.method)))
                if one.method
                else one
                for ancestor in reversed(self.ancestors(cls))
                for one in self._changes.get(ancestor, ())
            ]
        return self._inherited[cls]

    def _definition(self, cls: Value, method: str) -> ir.Site | None:
        owners = (one for one in self.ancestors(cls) if isinstance(one, Native))
        found = next(filter(None, (self._vm.read(owner, f"#{method}") for owner in owners)), None)
        return found.node.at if isinstance(found, Closure) else None

    def _declare(self, manner: str, vm: Machine, given: Arguments) -> Value:
        call = read_call(vm, given)
        callbacks = [*call.positional[1:], *filter(None, [call.block])]
        # What was taken for options that are not known may as well be the callback.
        for position, value in enumerate(callbacks or given.positional[1:]):
            for conditions, callback in flattened(value):
                place = Place(current_call(vm), position if position < len(call.positional) - 1 else None)
                with vm.under(conditions):
                    callee = _describe(vm, callback)._replace(place=place, value=callback)
                    self._add(manner, call, callee, text_of(callback), None)
        return NONE

    def _declare_implied(
        self, manner: str, name: str, macro: str | None, vm: Machine, given: Arguments
    ) -> Value:
        call = read_call(vm, given)
        manner = "prepend" if is_set(call.options.get("prepend")) else manner
        callee = Callee(name, Place(current_call(vm)))
        self._add(manner, call, callee, name if name.isidentifier() else None, macro)
        return NONE

    def _add(self, manner: str, call: Call, callee: Callee, method: str | None, macro: str | None) -> None:
        vm, options = self._vm, call.options
        only, excepted = _actions(options, "only"), _actions(options, "except")
        is_vague = (only is None and "only" in options) or (excepted is None and "except" in options)
        conditions: Conditions = vm.conditions
        # The evaluation of a request makes the tests of a callback that is added.
        is_tested = is_set(options.get("if")) or is_set(options.get("unless"))
        if call.is_open or is_vague or (is_tested and (manner == "skip" or not vm.reads_details)):
            conditions += (circumstance("if `{}` applies", current_call(vm)),)
        change = Callback(
            manner, callee._replace(conditions=conditions), method, only, excepted or frozenset(), call, macro
        )
        self._changes[call.positional[0]].append(change)


def _changed(chain: list[Callback], change: Callback, action: str) -> list[Callback]:
    doubt, is_covered = change.callee.conditions, change.covers(action)
    others = [one for one in chain if not change.method or one.method != change.method]
    if change.manner != "skip":
        # Declaring a method again replaces its earlier declaration, even for the actions that it leaves out.
        added = [change] if is_covered else []
        return added + others if change.manner == "prepend" else others + added
    if not is_covered or not doubt:
        return others if is_covered else chain
    return [
        one if one in others else one._replace(callee=one.callee._replace(conditions=(doubt[-1].opposite,)))
        for one in chain
    ]


def _actions(options: Options, key: str) -> frozenset[str] | None:
    """Return the actions that an option lists, if it is there and they are all known."""
    if not is_set(options.get(key)):
        return None
    listed = [None if conditions else text_of(one) for conditions, one in flattened(options[key])]
    return frozenset(filter(None, listed)) if all(listed) else None


def _describe(vm: Machine, callback: Value) -> Callee:
    """A block goes by the call that it makes, as in `-> { authorize! :read }`."""
    if name := text_of(callback):
        return Callee(name, is_method=True)
    if not isinstance(callback, Closure):
        return describe_object(vm, callback, "before", "around")
    body = vm.sources.body(callback.node.at.path, callback.node.body)
    match body.statements if body else ():
        case (ir.Jump(_, ir.Call() as only),):
            return Callee((ir.label(only) or "").removeprefix("this.") or None, None, callback.node.at)
    return Callee(None, None, callback.node.at)
