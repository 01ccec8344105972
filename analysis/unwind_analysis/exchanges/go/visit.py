"""What one request has come to: its status so far, its context's values, and the structs it was bound to."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail import credentials
from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.notes import Step
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Encoded, Missing, Reply, unknown
from unwind_analysis.evaluate.branches import choose, contradicts
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    TRUE,
    Arguments,
    Builtin,
    Choice,
    Const,
    Library,
    Native,
    Obj,
    Seq,
    Value,
    is_none,
    next_serial,
    text_of,
)
from unwind_analysis.exchanges.go.binding import Binder
from unwind_analysis.exchanges.go.refusals import WRITTEN, Refusals
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import FORM, MULTIPART, TEXT, UNKNOWN_SCHEME, Location
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import Claim
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.go import errors, kinds, standard
from unwind_analysis.typings.go.values import Withheld, instance

Method = Callable[[Arguments], Value]

OK, FALSE = Const(200), Const(False)
TEXTS = schemas.array_of(schemas.STRING)
# The slots. They are slots so that what one arm of a branch does is not there for the other.
STATUS, MEDIA_TYPE, PASSED, ABORTED = "<status>", "<media>", "<passed>", "<aborted>"
# In `PASSED`: the handler has returned to an adapter, which answers for it.
RETURNED = Const("returned")

_UNSET = Native()
_FOUND_BY_GUARD = "<found by a guard>"
_IDENTITY = re.compile(r"user(?!.?agent)|claim|auth(?!or(?!i))|identity|principal|jwt|token|uid\b", re.I)


class Visit(Part):
    """`is_lent` once code that is not followed could have answered."""

    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        self.vm = exchange.vm
        self.binder = Binder(exchange)
        self.context = Context(self)
        self.form_type = FORM
        self.is_lent = False
        self._step_began = 0
        self.refusals = Refusals()
        # The keys of the context under which a guard was seen to leave what it found.
        self.identities: set[Hashable] = set()
        # For the replay of middleware: what it gets for the path, and whether it did what a replay cannot.
        self.withheld_path: Withheld | None = None
        self.is_particular = False

    @property
    def has_body(self) -> bool:
        return self.exchange.linked.method in ("POST", "PUT", "PATCH")

    @property
    def is_guarded(self) -> bool:
        notes = self.exchange.notes
        return bool(notes.offered) or any(one.schemes or one.level or one.is_opaque for one in notes.steps)

    @property
    def handler_step(self) -> Step | None:
        return next((step for step in self.exchange.notes.steps if step.is_handler), None)

    def begin_step(self) -> None:
        """A request that gets this far has not been answered."""
        self._step_began = next_serial()
        for slot, value in (
            (STATUS, OK),
            (MEDIA_TYPE, NONE),
            (WRITTEN, FALSE),
            (PASSED, FALSE),
            (ABORTED, FALSE),
        ):
            self.vm.write(self, slot, value)

    def values(self, location: Location, schema: Schema = schemas.STRING) -> Values:
        """Return the query, the headers or the form. Each of its entries has the schema."""
        media_type = None if location != "body" else MULTIPART if schema is schemas.BINARY else self.form_type
        evidence = Evidence("usage", self.exchange.framework, self.exchange.here)
        return Values(self, Claim(location, (), {}, evidence, None, media_type), schema)

    def reader(self, location: Location, schema: Schema = schemas.STRING) -> Method:
        """Return a method that reads the input which its first argument names."""
        return lambda given: self.values(location, schema).named_by(given)

    def file(self, key: Value) -> tuple[Value, Value]:
        """Return an uploaded file, and the error of its absence."""
        return with_error(self.values("body", schemas.BINARY).get(key), unknown())

    def status(self) -> Value:
        """A helper that has answered with an error has told its caller to return, which is not followed."""
        options = [one for _, one in alternatives(self.vm.read(self, STATUS) or OK)]
        hopeful = [one for one in options if statuses_of(one)[0][0] in "23"]
        return choose(((), one) for one in hopeful or options)

    def set_status(self, status: Value) -> Value:
        self.vm.write(self, STATUS, status)
        return self.answer(Reply(status))

    def answer(self, reply: Reply) -> Value:
        """What middleware writes after the handler has run is a copy of what that wrote."""
        exchange, passed = self.exchange, self.vm.read(self, PASSED)
        step = exchange.current
        # Middleware that a setting switches on, such as a redirect to HTTPS, counts only as a guard.
        is_optional = not step.is_by_default and statuses_of(reply.status)[0] not in ("401", "403", "429")
        if step.is_handler or not (passed is TRUE or is_optional):
            reply.at = reply.at or exchange.here
            if passed is RETURNED:
                exchange.current = self.handler_step or exchange.notes.steps[-1]
            exchange.respond(reply)
            exchange.current = step
        self.mark(WRITTEN)
        return NONE

    def mark(self, slot: Hashable, value: Value = TRUE) -> None:
        """Set a slot, except for the requests that an early return has already taken elsewhere."""
        vm = self.vm
        since = max(self._step_began, vm.journal.serial if vm.journal else 0)
        recent = tuple(one for one in vm.conditions if one.token > since)
        earlier = [((*recent[:n], one.opposite), self.slots.get(slot, FALSE)) for n, one in enumerate(recent)]
        vm.write(self, slot, choose([(recent, value), *earlier]) if recent else value)

    def send(self, status: Value, body: Value, media_type: str | None = None) -> Value:
        """Answer with a value that is encoded. A pointer that is sent has been tested."""
        if isinstance(status, Choice) and isinstance(body, Choice):
            # Both come from one result, such as `res.Status` and `res.Body`.
            for when, code in status.options:
                fitting = [one for one in body.options if not (is_none(one[1]) or contradicts(when, one[0]))]
                self.answer(Reply(code, choose(fitting) if fitting else None, media_type=media_type))
            return NONE
        if isinstance(body, Choice):
            body = choose([one for one in body.options if not is_none(one[1])] or body.options)
        return self.answer(Reply(status, body, media_type=media_type))

    def send_text(self, status: Value, media_type: str = TEXT) -> Value:
        return self.answer(Reply(status, schema=schemas.STRING, media_type=media_type))

    def send_bytes(self, status: Value, data: Value, media_type: Value | None = None) -> Value:
        contents = [one.content for _, one in alternatives(data) if isinstance(one, Encoded)]
        if contents:
            return self.send(status, choose(((), one) for one in contents))
        named = text_of(media_type or self.vm.read(self, MEDIA_TYPE)) or ""
        written_out = standard.from_json(text_of(data))
        return self.answer(Reply(status, written_out, media_type=named.partition(";")[0].strip() or None))

    def finish(self) -> None:
        """A handler that writes nothing has answered 200."""
        step, exchange = self.handler_step, self.exchange
        answers = "2" if self.is_lent else "23"
        is_answered = any(one.step is step and one.status[0] in answers for one in exchange.notes.outcomes)
        if step and not (is_answered or step.is_opaque) and self.may_be(WRITTEN, FALSE):
            outer, exchange.current = exchange.current, step
            exchange.respond(Reply(None if self.is_lent else OK, at=step.at))
            exchange.current = outer

    def may_be(self, slot: str, wanted: Const) -> bool:
        options = alternatives(self.vm.read(self, slot) or NONE)
        return any(isinstance(one, Const) and one.value == wanted.value for _, one in options)


class Values(Input):
    """A map of the request's texts: `url.Values`, `http.Header`, or the variables of the path."""

    def __init__(self, visit: Visit, claim: Claim, schema: Schema) -> None:
        super().__init__(visit.exchange, claim)
        self._visit = visit
        self._each = schema

    def get(self, key: Value, schema: Schema | None = None) -> Value:
        return self.exchange.vm.each(key, partial(self._get, schema or self._each))

    def named_by(self, given: Arguments) -> Value:
        """Where a setting names a cookie or a header, the setting's own name may say that it is a key."""
        key, setting = given.at(0), (given.written and ir.label(given.written[0])) or ""
        is_named = any(text_of(one) for _, one in alternatives(key))
        is_key = self.location in ("cookie", "header") and credentials.scheme_of("cookie", setting, False)
        if is_key and not is_named and not self.exchange.is_in_handler:
            return self.exchange.credential(UNKNOWN_SCHEME)
        return self.get(key)

    def member(self, vm: Machine, name: str) -> Value:
        match name:
            case "Get" | "ByName":
                return Builtin(lambda _, given: self.named_by(given))
            case "Values":
                return Builtin(lambda _, given: self.item(vm, given.at(0)))
            case "Set" if self.location == "header":
                return Builtin(self._set)
            case "Has":
                return Builtin(lambda _, given: is_there(self._get({}, given.at(0))))
        return unknown()

    def item(self, vm: Machine, key: Value) -> Value:
        return self.get(key, None if self.location == "path" else schemas.array_of(self._each))

    def _set(self, vm: Machine, given: Arguments) -> Value:
        """A header in which middleware leaves something for the handler is not the client's."""
        if (
            (name := text_of(given.at(0)))
            and not self.exchange.is_in_handler
            and name.lower() != "authorization"
        ):
            vm.write(self._visit, (self.location, name.lower()), TRUE)
        return NONE

    def _get(self, schema: Schema, key: Value) -> Value:
        session, name = self.exchange.session, text_of(key)
        if name is None:
            self.exchange.lend(self, "")
        is_sent = name and (self.location, name.lower()) not in self._visit.slots
        found = self.read(name, key=key) if name and is_sent else unknown()
        if isinstance(found, Input):
            found.converted(schema)
        is_list = schema.get("type") == "array"
        if isinstance(found, Missing) or (isinstance(found, Input) and not is_list):
            return found
        return instance(session, kinds.slice_of(kinds.STRING)) if is_list else unknown()


class Context(Native):
    """All of a request's contexts, and its framework's own store, are taken as one."""

    def __init__(self, visit: Visit) -> None:
        super().__init__()
        self._visit = visit

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(lambda _, given: self.get(given)) if name == "Value" else None

    def set(self, key: Value, value: Value) -> Value:
        visit, slot = self._visit, _slot(key)
        step = visit.exchange.current
        if slot in visit.slots and step.has_passed and not step.is_handler:
            # An earlier arm has set it and passed the request on, as with an error in the user's place.
            visit.mark(slot, value)
        else:
            # It is what the arms that do not set the key are left with.
            visit.slots.setdefault(slot, _UNSET)
            visit.vm.write(visit, slot, value)
        if step.schemes and not step.is_handler:
            visit.vm.write(visit, (_FOUND_BY_GUARD, slot), TRUE)
        return self

    def get(self, given: Arguments) -> Value:
        visit, key = self._visit, given.at(0)
        exchange, found = visit.exchange, visit.vm.read(visit, _slot(key))
        found = None if found is _UNSET else found
        name = f"{text_of(key)} {ir.label(given.written[0]) if given.written else ''}"
        is_late = visit.vm.read(visit, PASSED) is TRUE and not exchange.is_in_handler
        is_asked = visit.is_guarded or (exchange.is_in_handler and found is None)
        if (_FOUND_BY_GUARD, _slot(key)) in visit.slots:
            visit.identities.add(_slot(key))
        is_identity = _IDENTITY.search(name) or _slot(key) in visit.identities
        absent = exchange.identity() if is_identity and is_asked and not is_late else unknown()
        if isinstance(found, Choice):
            return Choice(tuple((when, absent if one is _UNSET else one) for when, one in found.options))
        return found or absent


def is_there(value: Value) -> Value:
    return FALSE if isinstance(value, Missing) else unknown()


def with_error(read: Value, result: Value) -> tuple[Value, Value]:
    """Return a result and its error, for a call that fails where an input is not there."""
    return (read, errors.Fault()) if isinstance(read, Missing) else (result, errors.perhaps(errors.Fault()))


def results(*values: Value) -> Seq:
    return Seq(list(values))


def _slot(key: Value) -> Hashable:
    """A key is a text, a constant of a type of its own, or an empty struct."""
    if isinstance(key, Obj) and key.cls:
        return (key.cls, *(text_of(one) for one in key.slots.values()))
    return ("value", key.path if isinstance(key, Library) else text_of(key) or key)
