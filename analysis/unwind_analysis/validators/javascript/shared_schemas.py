"""Find the JSON Schema that has an `$id`, and the part of one that a pointer or an anchor names."""

import re
from collections.abc import Callable, Iterator

from unwind_analysis.detail.chains import chain_of, entries_of, option_of
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Library, Obj, Seq, Unknown, Value, text_of
from unwind_analysis.validators.javascript.finding import bindings_of, first_arguments

_MODULE_DEPTH = 2
_DEFINITIONS = ("definitions", "$defs")


def id_of(vm: Machine, schema: Value) -> str | None:
    """It is an entry, an option of TypeBox or a call of a fluent schema."""
    chain = chain_of(schema)
    named = (
        given.get(0) if name == "id" else option_of(vm, given.positional[-1], "$id")
        for name, given, _ in reversed(chain.links)
        if given and given.positional
    )
    found = next(filter(None, map(text_of, named)), None) or text_of(option_of(vm, chain.root, "$id"))
    return found and found.removesuffix("#")


def identified(session: Session, identity: str, is_schema: Callable[[Value], bool]) -> Value | None:
    def candidates() -> Iterator[Value]:
        quoted = re.escape(identity).encode(errors="replace")
        for path in session.memory.matching(re.compile(rb"""id\W{1,8}%b#?["'`]""" % quoted)):
            yield from _within(session.vm, [one for _, one in bindings_of(session, path)], is_schema)
        yield from registered(session)
        yield from _within(session.vm, list(first_arguments(session, "addSchema")), is_schema)

    def search() -> Value:
        return next((one for one in candidates() if id_of(session.vm, one) == identity), unknown())

    found = session.once(("$id", identity), search)
    return None if isinstance(found, Unknown) else found


def registered(session: Session) -> Iterator[Value]:
    """Yield what start-up has given to Fastify's `addSchema`."""
    routers = {id(one): one for route in session.boot.linked.routes for one in route.trail.routers}
    return (session.carry(one) for router in routers.values() for one in router.options.get("schemas", ()))


def part_of(vm: Machine, document: Value, pointer: str) -> Value | None:
    defined = _definitions(vm, document) if pointer else {}
    if pointer and not pointer.startswith("/"):
        return next((one for one in defined.values() if _is_anchored(vm, one, pointer)), None)
    path = [one for one in pointer.split("/") if one]
    target: Value | None = document
    if len(path) > 1 and path[0] in _DEFINITIONS:
        target, path = defined.get(path[1]), path[2:]
    for key in path:
        target = vm.member(target, key) if target and is_plain(target) else None
    return target


def is_plain(value: Value) -> bool:
    """What TypeBox makes is plain JSON Schema, so it has members and can be spread."""
    is_built = isinstance(value, Library) and "typebox" in value.path and "(" in value.path
    return is_built or isinstance(value, Obj)


def _definitions(vm: Machine, document: Value) -> dict[str, Value]:
    calls = [given for name, given, _ in chain_of(document).links if given and name == "definition"]
    holders = filter(None, (option_of(vm, document, key) for key in _DEFINITIONS))
    found = {text_of(given.at(0)) or "": given.at(1) for given in calls}
    return found | {one.name: one.value for holder in holders for one in entries_of(vm, holder)}


def _is_anchored(vm: Machine, schema: Value, anchor: str) -> bool:
    return id_of(vm, schema) == f"#{anchor}" or text_of(option_of(vm, schema, "$anchor")) == anchor


def _within(vm: Machine, values: list[Value], is_schema: Callable[[Value], bool]) -> Iterator[Value]:
    for _ in range(_MODULE_DEPTH + 1):
        yield from values
        lists = [one for value in values if isinstance(value, Seq) for one in value.items]
        holders = [one for one in values if type(one) is Obj and not is_schema(one)]
        values = lists + [one.value for holder in holders for one in entries_of(vm, holder)]
