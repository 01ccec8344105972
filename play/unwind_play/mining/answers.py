"""The parts of an answer, under the names that all the clients give them."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from unwind_play.mining import library
from unwind_play.mining.record import Claim, Matcher, Request
from unwind_play.mining.values import UNDEFINED, Contained, Instance, Model, Named, Unknown, Value
from unwind_play.scenarios.names import folded, is_secret
from unwind_play.scenarios.places import Place

if TYPE_CHECKING:
    from unwind_play.mining.machine import Machine

_PARTS = {
    **dict.fromkeys(("status", "statuscode"), "status"),
    **dict.fromkeys(("json", "getjson"), "json"),
    **dict.fromkeys(("text", "content", "payload", "getdata", "body", "data"), "text"),
    **dict.fromkeys(("headers", "header", "get", ""), "header"),
    "cookies": "cookie",
}
_HEADERS = {"location": "location", "contenttype": "content-type", "mimetype": "content-type"}
_SAME_TEXT = ("decode", "toString")
_KEY = re.compile(r"[A-Za-z_]\w*")
_MUTATORS = ("sort", "reverse", "shift", "unshift", "push", "splice", "append", "remove", "update", "pop")


@dataclass(eq=False)
class Answer(Model):
    """One that `is_lenient` reads as null where it is absent."""

    request: Request
    part: str = "whole"
    place: Place = ()
    is_lenient: bool = False
    # The client has parsed what is called this, such as supertest's `body`.
    parsed: str = ""

    def member(self, vm: Machine, name: str) -> Value:
        if self.part == "json" and name == "length":
            return replace(self, part="length")
        return self._below(name) if self.part in ("json", "header") else self.invoke(vm, name, [], {})

    def invoke(self, vm: Machine, name: str, given: list[Value], named: Named) -> Value:
        if self.part == "cookie" or (not name and not given):
            return self
        if self.part == "whole":
            return self._of_whole(vm, name, given)
        if name in ("[]", "get") and len(given) == 1 and self.part in ("json", "header"):
            return replace(self, is_lenient=name == "get")._below(given[0])
        if name in _SAME_TEXT:
            return self if self.part == "text" else vm.text(self)
        if name in ("includes", "has") and given:
            return self.has(vm, given[0], is_key=name == "has")
        if name == "pop" and given and isinstance(given[0], str):
            self.remove(given[0])
        elif name in _MUTATORS and self.part == "json":
            self.request.changes[self.place] = False
        with vm.doubting():
            for function in (one for one in (*given, *named.values()) if hasattr(one, "node")):
                vm.call(function, Unknown())
        return Unknown(f"{name} of an answer")

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        self.request.changes[(*self.place, name) if not name.isdecimal() else self.place] = False

    def remove(self, key: Value) -> None:
        is_key = isinstance(key, str) and "\0" not in key
        self.request.changes[(*self.place, key) if is_key else self.place] = is_key

    def equals(self, vm: Machine, expected: Value, *, is_exact: bool) -> Value:
        part = self.part
        changes = [one for one in self.request.changes if one[: len(self.place)] == self.place[: len(one)]]
        for place in changes if part in ("json", "length") else ():
            if part == "length" or len(place) <= len(self.place) or not self.request.changes[place]:
                return Unknown()
            is_exact = False
        if isinstance(expected, Instance):
            return Unknown()
        expected = Matcher("absent") if expected is UNDEFINED else library.snapshot(expected)
        if part == "text" and isinstance(data := library.parsed(vm, expected), dict | list):
            part, expected = "json", data
        if self.is_lenient and expected is None:
            return Claim(self.request, part, self.place, None, is_denied=True)
        if part == "length" and self.place and is_secret(str(self.place[-1])):
            return Unknown()
        if part == "status" and isinstance(expected, str) and expected[:3].isdecimal():
            expected = int(expected[:3])
        return Claim(
            self.request, part, self.place, expected, is_exact=is_exact and isinstance(expected, dict | list)
        )

    def has(self, vm: Machine, part: Value, *, is_key: bool = False) -> Value:
        """Python's `in` also looks into texts and lists, so only the body and its items count as objects."""
        if isinstance(part, Contained):
            return Unknown()
        if self.part == "text" or (self.part == "header" and self.place):
            around = vm.text(Matcher("any"))
            return Claim(self.request, self.part, self.place, f"{around}{vm.text(part)}{around}")
        if self.part == "json" and isinstance(part, dict) and not self.request.changes:
            return Claim(self.request, "json", self.place, {"$contains": [library.snapshot(part)]})
        is_object = vm.language == "python" and (not self.place or isinstance(self.place[-1], int))
        if isinstance(part, str) and (
            is_key or self.part == "header" or (is_object and _KEY.fullmatch(part))
        ):
            below = self._below(part)
            return below.is_there(is_key=True) if isinstance(below, Answer) else below
        return Unknown()

    def size(self) -> Value:
        return replace(self, part="length") if self.part == "json" else Unknown()

    def is_there(self, *, is_key: bool = False) -> Value:
        """Only of a key can the opposite be said: what is false or empty is there too."""
        is_placed = self.part in ("json", "header") and self.place and not self.request.changes
        return Claim(self.request, self.part, self.place, Matcher("any"), is_key) if is_placed else Unknown()

    def _below(self, key: Value) -> Value:
        if not isinstance(key, str | int) or "\0" in str(key) or (self.part == "header" and self.place):
            return Unknown()
        if self.part == "header" and str(key).lower() == "set-cookie":
            return Answer(self.request, "cookie")
        return replace(self, place=(*self.place, str(key).lower() if self.part == "header" else key))

    def _of_whole(self, vm: Machine, name: str, given: list[Value]) -> Value:
        if name == "[]" and vm.language == "javascript" and isinstance(given[0], str):
            return self.member(vm, given[0])
        key = folded(name)
        if key in _HEADERS:
            return Answer(self.request, "header", (_HEADERS[key],))
        if key in ("ok", "issuccess"):
            return Claim(self.request, "status", (), "2XX")
        if key == "raiseforstatus":
            vm.claim(Claim(self.request, "status", (), "2XX"))
            return self
        part = "json" if name == self.parsed else _PARTS.get(key)
        if part is None:
            return Unknown(f"the answer's {name}")
        found = replace(self, part=part)
        return found._below(given[0]) if part == "header" and given else found


def is_whole(value: Value) -> bool:
    return isinstance(value, Answer) and value.part in ("whole", "cookie")
