"""Work that goes on elsewhere: Spring's events, brokers' messages and executors' tasks."""

import re

from unwind_analysis.detail import foreign
from unwind_analysis.detail.chains import arguments_of
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.java.calls import library_class
from unwind_analysis.effects.java.dispatch import chosen
from unwind_analysis.effects.java.values import any_instance, class_of
from unwind_analysis.evaluate import reflection
from unwind_analysis.evaluate.values import NONE, Arguments, Class, Closure, Obj, Value, text_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.java.marks import Marks, lineage, type_name
from unwind_analysis.typings.java.settings import build_of, classes_matching

_LISTENS = re.compile(rb"@(?:TransactionalEvent|Event|ApplicationModule)Listener\b")
_LISTENERS = ("EventListener", "TransactionalEventListener", "ApplicationModuleListener")
_BROKERS = re.compile(
    r"(Kafka|Rabbit|Amqp|Jms(Messaging)?|SimpMessaging|RocketMQ|(String)?Redis|Sqs)Template|StreamBridge"
)
_SENDS = ("send", "convertAndSend", "syncSend", "asyncSend")
_EXECUTORS = re.compile(r"\w*Executor(s|Service)?|CompletableFuture|TaskScheduler|JobScheduler|BackgroundJob")
_STARTS = ("execute", "submit", "schedule", "runAsync", "supplyAsync", "enqueue")


class JavaMessaging(Effect):
    name = "java-messaging"
    title = "Spring's events, brokers and executors"
    covers = (
        "`publishEvent` with the annotated listeners; templates for Kafka, RabbitMQ, JMS, Redis and STOMP; "
        "executors, `CompletableFuture` and JobRunr"
    )
    omits = "What a broker's consumers do; a listener's `condition`; mail"
    calls = frozenset({"publishEvent", *_SENDS, *_STARTS})

    def perform(self, call: Call) -> Value | None:
        tracer, owner, first = call.tracer, library_class(call), call.arguments.at(0)
        if call.name == "publishEvent" and call.path:
            cls = class_of(self.session, first)
            name = cls.node.name if cls else type_name(first) or None
            with tracer.inside(tracer.add(Step("event", name, values={"*": call.spell(0) or ""}))):
                self._tell_listeners(call, cls, first)
            return NONE
        if call.name in _SENDS and _BROKERS.fullmatch(owner):
            return self._send(call, owner)
        if call.name not in _STARTS or not _EXECUTORS.fullmatch(owner):
            return None
        cls = class_of(self.session, first)
        task = self.vm.member(first, "run") if isinstance(first, Obj) else first
        name = cls.node.name if cls else task.node.name if isinstance(task, Closure) else None
        with tracer.inside(tracer.add(Step("job", name or "task"))):
            foreign.call_back(self.vm, task, Arguments())
        return unknown()

    def _send(self, call: Call, owner: str) -> Value:
        """RabbitMQ's routing key follows its exchange. Kafka's topic may be in a record."""
        given, count = call.arguments, len(call.arguments.positional)
        has_key = owner.startswith(("Rabbit", "Amqp")) and count > 2 and text_of(given.get(1)) != ""
        position = int(has_key and not isinstance(given.get(2), Closure))
        record = arguments_of(given.at(0)) if count == 1 and owner.startswith("Kafka") else None
        name = text_of(record.get(0) if record else given.get(position) if count > 1 else None)
        step = Step("event", name, expression=None if name or count < 2 else call.spell(position))
        call.tracer.add(step)
        return unknown()

    def _tell_listeners(self, call: Call, cls: Class | None, event: Value) -> None:
        names = {one.node.name for one in lineage(self.vm, cls)} if cls else set()
        build = build_of(self.session, (self.vm.running[0][0].node if self.vm.running else call.node).at.path)
        for owner in classes_matching(self.session, build, _LISTENS) if names else ():
            for method in reflection.members_of(self.vm, owner):
                mark = Marks(self.vm, method).get(*_LISTENERS)
                taken = mark.words("value", "classes") or [one.type_name or "" for one in method.parameters]
                if mark and method.definition and names.intersection(taken):
                    listener = chosen(method, any_instance(self.session, owner))
                    foreign.call_back(self.vm, listener, Arguments([event][: len(method.parameters)]))
