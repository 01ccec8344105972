"""Tell the set-up that no request can restate, by the words in a call's name."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from unwind_play.mining.record import Request
from unwind_play.mining.values import Class, Function, Model, Named, Outside, Value
from unwind_play.scenarios.names import words_of

if TYPE_CHECKING:
    from unwind_play.mining.machine import Machine

# The identity of a test that signs in without a request.
SIGNED_IN = "user"

_MOCKS = re.compile(
    r"\b(mock|mocker|monkeypatch|patch|stub|spy|nock|respx|responses|sinon|overrides?|freeze"
    r"|fake timers|travel|modify settings|self settings"
    r"|session transaction|setenv)\b"
)
_WRITES = re.compile(
    r"\b(create|save|insert|add|commit|update|upsert|delete|destroy|remove|merge|persist|seed|make|fabricate"
    r"|exec|execute|set|put|write|loaddata|call command|invoke|fixtures|increment|attach|register)\b"
)
# These start or stop the service, or only compute.
_HARMLESS = re.compile(
    r"(create|make|build|get|new|init|setup|set up|start|register|use)( \w+){0,2} (app|application|server"
    r"|engine|router|routes|module|client|logger|context|pipes|all|db|database|tables?|schema|mode)$"
    r"|^(super|os|fs|re|path|hashlib|crypto|datetime|time|date|logging|console|jinja2|t|tmp path\w*)\b"
    r"|\bcleanup\b|^(app|fastify|express|test)\b.*\b(register|use|ready|listen|close|init)$"
)
_READS = re.compile(
    r"\b(get|find|first|last|all|count|filter|query|exists|is|has|to|read|list|select|where|one|build|new|app"
    r"|server|config|settings|default|compile|close|ready|listen|init|dump|dict|json|url|path|context|callback)\b"
)
_SIGNS_IN = re.compile(r"force_login|force_authenticate|login_user")


def of_call(vm: Machine, callee: Outside, given: list[Value], named: Named) -> Value:
    words, own = _words(callee.dotted), _words(callee.name)
    values = [*given, *named.values()]
    if _SIGNS_IN.fullmatch(callee.name):
        vm.caller = SIGNED_IN
    elif callee.name == "logout_user":
        vm.caller = None
    elif _MOCKS.search(words):
        vm.obstruct(f"replaces a part of the service with {_spelled(callee)}")
    elif any(isinstance(one, Request) for one in values) and callee.is_own:
        vm.obstruct(f"hands a request to {_spelled(callee)}")
    elif _HARMLESS.search(words) or any(isinstance(one, Model) for one in values):
        pass
    elif _WRITES.search(own) and not callee.name[:1].isupper():
        vm.obstruct(f"prepares data with {_spelled(callee)}")
    elif callee.is_own and not _READS.search(own) and not callee.name[:1].isupper():
        vm.obstruct(f"calls the application's {_spelled(callee)}")
    for function in (one for one in values if isinstance(one, Function) and not callee.is_own):
        # A callback may run at any time.
        if callee.name not in ("addCleanup", "addfinalizer", "teardown"):
            with vm.doubting():
                vm.call(function)
    return callee.result(given, named)


def of_assignment(vm: Machine, owner: Outside, key: str, value: Value) -> None:
    """A test may hang its helpers on the application."""
    if not isinstance(value, Function | Model | Outside) or _MOCKS.search(_words(owner.dotted)):
        vm.obstruct(f"changes {_spelled(owner.member(key) if key not in owner.members else owner)}")


def of_marks(vm: Machine, marks: list[Outside]) -> None:
    for mark in marks:
        if _MOCKS.search(_words(mark.dotted)) and "parametrize" not in mark.dotted:
            vm.obstruct(f"is set up by @{_spelled(mark)}")


def is_factory(cls: Class) -> bool:
    return any("Factory" in one.name for one in cls.library_bases)


def _words(name: str) -> str:
    return " ".join(words_of(name))


def _spelled(value: Outside) -> str:
    names = [one.name for one in value.links if one.name != "self" and "\0" not in one.name]
    return ".".join(names[-3:])
