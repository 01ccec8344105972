"""Events: Node's emitters and their kin, sockets, and message brokers."""

import re

from unwind_analysis.effects.javascript.reading import fields, known_text
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.shapes.steps import Step

_EMITTERS = re.compile(
    r"(node:)?(events|eventemitter[23]|emittery|mitt|socket\.io|@nestjs/(event-emitter|microservices))[.(]"
)


class Events(Effect):
    name = "events"
    title = "Events"
    covers = "`emit` on Node's `EventEmitter`, EventEmitter2, Emittery, mitt, Socket.IO and Nest's clients"
    omits = "What the listeners do"
    calls = frozenset({"emit", "emitAsync", "emitSerial"})

    def effect(self, call: Call) -> Step | None:
        if not _EMITTERS.match(call.path):
            return None
        name = known_text(call.arguments.get(0))
        return Step(
            "event", name, expression=None if name else call.spell(0), values=fields(call, call.written(1))
        )
