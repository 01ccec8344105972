"""The functions of lodash with which handlers pick from a request and trim a response."""

import re

from unwind_analysis.detail.chains import texts_of
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Missing, unknown
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.values import (
    Arguments,
    Choice,
    Const,
    Library,
    Maybe,
    Obj,
    Seq,
    Unknown,
    Value,
    is_none,
)
from unwind_analysis.languages.javascript.objects import look_up
from unwind_analysis.routing.recorder import flattened

_EMPTINESS_TESTS = ("isempty", "isnil", "isundefined")


class Lodash(Model):
    name = "lodash"
    title = "lodash and Underscore"
    covers = "`pick`, `omit`, `get`, `has` and `defaultTo`, on requests and on responses"
    omits = "Chains, and `pick` or `omit` with a dotted path"
    packages = ("lodash", "underscore")

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        vm, subject = self.vm, arguments.at(0)
        name = re.split(r"[./]", callee.path)[-1].lower() if isinstance(callee, Library) else ""
        keys = [key for _, key in flattened(Seq(arguments.positional[1:]))]
        if name in ("pick", "omit") and all(texts_of(key) and "." not in texts_of(key)[0] for key in keys):
            return vm.each(subject, lambda one: (self._pick if name == "pick" else self._omit)(one, keys))
        if name in ("get", "has") and vm.exchange and not isinstance(subject, Obj):
            found = look_up(vm, subject, arguments.at(1))
            if name == "has":
                return Const(False) if isinstance(found, Missing) else unknown()
            return self._or_else(found, arguments.at(2))
        if name == "defaultto":
            return vm.each(subject, lambda one: self._or_else(one, arguments.at(1)))
        return Const(True) if name in _EMPTINESS_TESTS and isinstance(subject, Missing) else None

    def _pick(self, subject: Value, keys: list[Value]) -> Value:
        picked = Obj()
        for key in keys:
            value = self.vm.item(subject, key)
            is_sure = isinstance(subject, Obj) or isinstance(value, Choice) or not isinstance(value, Unknown)
            if not is_none(value):
                held = value if is_sure else Maybe((((circumstance("if it is there"),), value),))
                members.set_item(self.vm, picked, key, held)
        return picked

    def _omit(self, subject: Value, keys: list[Value]) -> Value:
        rest = Obj()
        members.copy_entries(self.vm, rest, subject)
        for key in keys:
            rest.slots.pop(members.key_of(self.vm, key), None)
        return rest if rest.slots else unknown()

    def _or_else(self, value: Value, fallback: Value) -> Value:
        if isinstance(value, Input):
            return value.or_else(self.vm, fallback)
        return fallback if is_none(value) and not is_none(fallback) else value
