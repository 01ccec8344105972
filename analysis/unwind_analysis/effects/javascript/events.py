"""Events: Node's emitters and their kin, sockets, and message brokers."""

import re

from unwind_analysis import ir
from unwind_analysis.detail.chains import option_of
from unwind_analysis.effects.javascript.reading import entry, fields, known_text, library_of
from unwind_analysis.evaluate.values import Obj
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.shapes.steps import Step

_EMITS = ("emit", "emitAsync", "emitSerial")
_EMITTERS = re.compile(
    r"(events|eventemitter[23]|emittery|mitt|socket\.io|@nestjs/(event-emitter|microservices))[.(]"
)
_CHANNELS = re.compile(r"(ioredis|redis|nats|mqtt|graphql-subscriptions)[.(]")
_AMQP = re.compile(r"amqplib|amqp-connection-manager|@golevelup/nestjs-rabbitmq")


class Events(Effect):
    name = "javascript-events"
    title = "Events"
    covers = (
        "`emit` on Node's `EventEmitter`, EventEmitter2, Emittery, mitt, Socket.IO and Nest's clients; "
        "Nest's `EventBus`; messages for Kafka, AMQP, Redis, NATS and MQTT"
    )
    omits = "What the listeners do, except for Nest's"
    calls = frozenset({*_EMITS, "publish", "sendToQueue", "send"})

    def effect(self, call: Call) -> Step | None:
        path, first = "" if call.is_own else library_of(self.session, call.callee), call.arguments.at(0)
        if _EMITTERS.match(path) if call.name in _EMITS else call.name == "publish" and _CHANNELS.match(path):
            return event_step(call, 0)
        if _AMQP.match(path) and call.name != "send":
            return event_step(call, int(call.name == "publish"))
        if path.startswith("kafkajs") and call.name == "send":
            name = known_text(option_of(self.vm, first, "topic"))
            return Step("event", name, values=fields(call, entry(call.written(0), "messages")))
        if path.startswith("@nestjs/cqrs.EventBus") and call.name == "publish":
            return Step("event", first.cls.node.name if isinstance(first, Obj) and first.cls else None)
        return None


def event_step(call: Call, position: int) -> Step:
    name, data = known_text(call.arguments.get(position)), call.written(position + 1)
    if isinstance(data, ir.Call) and data.constructs and data.arguments[:1] == data.arguments:
        # An event's class is mostly given its fields as one object.
        data = next((one for one in data.arguments if isinstance(one, ir.MapOf)), data)
    return Step("event", name, expression=None if name else call.spell(position), values=fields(call, data))
