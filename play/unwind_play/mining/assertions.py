"""Read the assertion libraries. What is not understood is counted, and says nothing."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from unwind_play.mining import members, operators
from unwind_play.mining.answers import Answer
from unwind_play.mining.record import Claim, Matcher
from unwind_play.mining.values import (
    MISSING,
    UNDEFINED,
    Contained,
    Function,
    Link,
    Named,
    Outside,
    Unknown,
    Value,
    argument,
)
from unwind_play.scenarios.names import folded

if TYPE_CHECKING:
    from unwind_play.mining.machine import Machine

_ASSERTS = re.compile(r"(?i)(^|\.)assert|^(t|tap)\.(equal|same|strictSame|is|deepEqual|ok|match)$")

_FILLERS = {"to", "be", "have", "deep", "and", "that", "is", "resolves"}
_EQUAL = re.compile(r"(to)?(be|(deep|strict|dict|list|json)*eq(ual|uals|l)?)|is|(strict)?same")
_LIKE = re.compile(r"tomatchobject|partialdeepstrictequal")
_TRUE = re.compile(r"|ok|true|tobetruthy|tobedefined|exists?|(is)?not(none|null)")
_CONTAINS = re.compile(r"(to)?contain(s|equal)?|includes?")
_LENGTH = re.compile(r"tohavelength|length(of)?")

_TYPES = {"string": "string", "str": "string", "number": "number", "int": "integer", "integer": "integer"}
_TYPES |= {"boolean": "boolean", "bool": "boolean", "array": "array", "list": "array", "dict": "object"}


def read(vm: Machine, callee: Outside, given: list[Value], named: Named) -> Value:
    if callee.dotted == "isinstance" and len(given) == 2:
        return _matched(vm, "bea", given[0], given[1:])
    if callee.name == "expect" and callee.links[-1].given is None:
        return Outside((Link("expect", given),))
    if callee.links[0].name == "expect" and callee.links[0].given is not None:
        return _of_chain(vm, callee, given)
    if len(callee.links) > 1 and callee.links[-2].name == "expect":
        return _asymmetric(callee.name, given)
    if callee.is_own or not _ASSERTS.search(callee.dotted):
        return MISSING
    name = re.sub("^assert", "", folded(callee.name))
    for function in (one for one in (*given, *named.values()) if isinstance(one, Function)):
        vm.call(function)
    vm.claim(_asserted(vm, name, given, named))
    return Unknown()


def _status_claim(answer: Value, code: Value) -> Value:
    return Claim(answer.request, "status", (), code) if isinstance(answer, Answer) and code else Unknown()


def _of_chain(vm: Machine, callee: Outside, given: list[Value]) -> Value:
    subject = argument(callee.links[0].given or [], {}, 0, default=Unknown())
    names = [one.name for one in callee.links[1:]]
    said = _matched(
        vm, "".join(folded(one) for one in names if one != "not" and one not in _FILLERS), subject, given
    )
    vm.claim(operators.denied(vm, said) if "not" in names else said)
    # Chai's `property` changes the subject of what follows.
    return Outside((Link("expect", [Unknown() if "property" in names else subject]),))


def _asserted(vm: Machine, name: str, given: list[Value], named: Named) -> Value:
    first, second = argument(given, {}, 0), argument(given, {}, 1, default=Unknown())
    if name == "redirects":
        is_followed = isinstance(first, Answer) and first.request.follows
        return (
            Unknown() if is_followed else _status_claim(first, argument(given, named, 2, "status_code", 302))
        )
    if name == "contains" and vm.language == "python" and isinstance(first, Answer):
        text = Unknown() if named.get("html") else Answer(first.request, "text").has(vm, second)
        return _status_claim(first, named.get("status_code", 200)), text
    if name in ("in", "notin", "notequal", "false", "notcontains", "notincludes"):
        inner = {"false": "true"}.get(name, name.removeprefix("not"))
        said = (
            operators.contains(vm, second, first) if inner == "in" else _matched(vm, inner, first, [second])
        )
        return said if name == "in" else operators.denied(vm, said)
    return _matched(vm, name, first, given[1:2])


def _matched(vm: Machine, name: str, subject: Value, given: list[Value]) -> Value:
    expected = argument(given, {}, 0, default=Unknown())
    if given and (_EQUAL.fullmatch(name) or _LIKE.fullmatch(name)):
        return operators.equal(vm, subject, expected, is_exact=not _LIKE.fullmatch(name))
    if _TRUE.fullmatch(name):
        if not isinstance(subject, Answer):
            return subject if isinstance(subject, Claim | tuple | bool) else Unknown()
        return subject.is_there(is_key=name == "tobedefined")
    if not isinstance(subject, Answer):
        return Unknown()
    if name == "status":
        return _status_claim(subject, expected)
    if subject.part == "whole":
        return Unknown()
    if name in ("tomatch", "match") and isinstance(expected, str | Contained):
        return operators.equal(vm, subject, Contained(expected) if isinstance(expected, str) else expected)
    if _CONTAINS.fullmatch(name):
        return subject.has(vm, expected)
    if _LENGTH.fullmatch(name):
        return operators.equal(vm, subject.size(), expected)
    if name in ("tohaveproperty", "property") and isinstance(expected, str):
        for key in expected.split("."):
            subject = members.item(vm, subject, int(key) if key.isdecimal() else key)
        return _matched(vm, "equal" if given[1:] else "tobedefined", subject, given[1:])
    if re.fullmatch(r"(is|tobe)?(none|null|undefined)", name):
        return operators.equal(vm, subject, UNDEFINED if name.endswith("undefined") else None)
    if name in ("betrue", "istrue", "befalse", "isfalse"):
        return operators.equal(vm, subject, name.endswith("true"))
    kind = expected if given else re.sub("^(tobe|is)", "", name)
    is_typed = name in ("a", "an", "bea", "bean", "isinstance", "tobeinstanceof") or not given
    return operators.equal(vm, subject, _asymmetric("any", [kind])) if is_typed else Unknown()


def _asymmetric(name: str, given: list[Value]) -> Value:
    first = argument(given, {}, 0)
    kind = first.name if isinstance(first, Outside) else first
    if name == "any" and isinstance(kind, str) and kind.lower() in _TYPES:
        return Matcher(f"any.{_TYPES[kind.lower()]}")
    if name == "stringContaining" and isinstance(first, str):
        return Contained(first)
    if name == "objectContaining" and isinstance(first, dict):
        return {**first, "": Matcher("open")}
    if name == "arrayContaining" and isinstance(first, list):
        return {"$contains": first, "": Matcher("open")}
    return Matcher("any") if name == "anything" else Unknown()
