"""Work that goes on elsewhere: goroutines, queued jobs and published messages."""

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of
from unwind_analysis.effects.go.calls import struct_of
from unwind_analysis.effects.values import library_in, path_of
from unwind_analysis.evaluate.values import Bound, Obj, Value, text_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.go import kinds

_ASYNQ, _RIVER = "github.com/hibiken/asynq.", "github.com/riverqueue/river."
_RIVER_ARGUMENT = {"Insert": 1, "InsertTx": 2, "InsertMany": 1, "InsertManyTx": 2}
# For each library, its methods that publish, with the positions at which a topic may be named.
_PUBLISHERS: dict[tuple[str, ...], dict[str, tuple[int, ...]]] = {
    ("github.com/nats-io/",): {"Publish": (0, 1), "PublishAsync": (0,), "PublishMsg": (0, 1)},
    ("github.com/rabbitmq/amqp091-go", "github.com/streadway/amqp"): {
        "Publish": (1, 0),
        "PublishWithContext": (2, 1),
    },
    ("github.com/redis/go-redis", "github.com/go-redis/redis"): {"Publish": (1, 0)},
    ("github.com/ThreeDotsLabs/watermill", "github.com/nsqio/go-nsq"): {"Publish": (0,)},
    ("github.com/segmentio/kafka-go",): {"WriteMessages": (1,)},
    ("github.com/IBM/sarama", "github.com/Shopify/sarama"): {"SendMessage": (0,), "SendMessages": ()},
    ("github.com/twmb/franz-go",): {"Produce": (1,), "ProduceSync": (1,)},
    ("github.com/confluentinc/confluent-kafka-go",): {"Produce": ()},
    ("cloud.google.com/go/pubsub",): {"Publish": ()},
}


class Goroutines(Effect):
    name = "goroutines"
    title = "Goroutines"
    covers = "A `go` statement is a job, with what it runs within it"
    omits = "Whether the request waits for it"

    def perform(self, call: Call) -> Value | None:
        tracer = call.tracer
        is_started = any(one.kind == "job" and one.at == call.node.at for one in tracer.around)
        if not call.node.is_spawned or is_started:
            return None
        with tracer.inside(
            tracer.add(Step("job", ir.label(call.node.callee) or "goroutine", at=call.node.at))
        ):
            return call.redirect(call.callee)


class GoMessaging(Effect):
    name = "go-messaging"
    title = "asynq, River and message brokers"
    covers = (
        "`Enqueue` and `Insert`; publishing with NATS, RabbitMQ, Redis, Kafka, NSQ, Pub/Sub and Watermill"
    )
    omits = "What workers and subscribers do"
    calls = frozenset(
        {
            "Enqueue",
            "EnqueueContext",
            *_RIVER_ARGUMENT,
            *(name for one in _PUBLISHERS.values() for name in one),
        }
    )

    def effect(self, call: Call) -> Step | None:
        path, given = path_of(call), call.arguments
        if path.startswith(_ASYNQ) and call.name.startswith("Enqueue"):
            task = library_in(given.get(int(call.name.endswith("Context"))))
            made = chain_of(task).call("NewTask") if task else None
            return Step("job", text_of(made.get(0) if made else None))
        if path.startswith(_RIVER) and call.name in _RIVER_ARGUMENT:
            return Step("job", self._kind_of(given.at(_RIVER_ARGUMENT[call.name])))
        methods = next((one for packages, one in _PUBLISHERS.items() if path.startswith(packages)), {})
        if call.name not in methods:
            return None
        made = chain_of(call.callee).call("Topic", "Publisher")
        holders = (*map(given.get, methods[call.name]), call.receiver, made.get(0) if made else None)
        return Step("event", next(filter(None, map(_topic_in, holders)), None))

    def _kind_of(self, job: Value) -> str | None:
        cls = struct_of(self.session, job)
        method = cls and kinds.method_of(self.vm, cls, "Kind")
        with self.vm.detached():
            kind = text_of(self.vm.call(Bound(method, job))) if method else None
        return kind or (cls.node.name if cls else None)


def _topic_in(value: Value | None) -> str | None:
    if isinstance(value, Obj):
        return text_of(value.slots.get("Topic") or value.slots.get("Subject"))
    return text_of(value)
