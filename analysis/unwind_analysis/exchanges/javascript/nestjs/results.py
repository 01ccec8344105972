"""What becomes of a handler's result: its status, its documentation, and what interceptors make of it."""

from unwind_analysis.detail.chains import arguments_of, option_of
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Builtin, Const, Library, Native, Value
from unwind_analysis.exchanges.javascript.nestjs.context import COMMON, Context
from unwind_analysis.exchanges.javascript.replies import media_type_among
from unwind_analysis.languages.javascript.statuses import status_named
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import HTML, UNKNOWN_STATUS
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.validators.javascript.class_validator.members import SWAGGER
from unwind_analysis.validators.javascript.class_validator.model import ClassValidator

# The operators that leave a value that gets through as it is.
_WATCHING = ("tap", "catchError", "timeout", "finalize", "retry", "take", "first", "filter", "delay")


class Stream(Native):
    """What `next.handle()` returns. `next` is one too."""

    def __init__(self, value: Value) -> None:
        super().__init__()
        self.value = value

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return {"handle": Builtin(lambda *_: self), "pipe": Builtin(self._pipe)}.get(name)

    def _pipe(self, vm: Machine, given: Arguments) -> Value:
        value = self.value
        for operator in given.positional:
            name = (
                operator.path.removesuffix("()").rpartition(".")[2] if isinstance(operator, Library) else ""
            )
            if name == "map":
                value = vm.call((arguments_of(operator) or Arguments()).at(0), value)
            elif name not in _WATCHING:
                value = unknown()
        return Stream(value)


def status_of(context: Context) -> Value:
    own = context.of_method.of(COMMON)
    if redirect := own.find("Redirect"):
        return redirect.arguments.get(1) or Const(302)
    code = own.find("HttpCode")
    return code.arguments.at(0) if code else Const(201 if context.exchange.linked.method == "POST" else 200)


def media_type_of(context: Context) -> str | None:
    own, vm = context.of_method.of(COMMON), context.exchange.vm
    named = (
        media_type_among(vm, one.arguments.at(0), one.arguments.get(1)) for one in own if one.name == "Header"
    )
    return (
        HTML
        if own.find("Render")
        else "text/event-stream"
        if own.find("Sse")
        else next(filter(None, named), None)
    )


def documented(context: Context, status: str) -> tuple[Schema | None, list[Reply]]:
    """Return the shape that is documented for a success, and the failures.

    A success has the status that the route gives, whichever its decorator names.
    """
    session, vm = context.exchange.session, context.exchange.vm
    successes: dict[str, Schema] = {}
    failures = []
    for note in reversed(context.decorators.of(SWAGGER, "nestjs-zod").listed):
        if not note.name.endswith("Response"):
            continue
        stated = option_of(vm, note.options, "status") or Const(
            status_named(note.name[3:].removesuffix("Response"))
        )
        code, evidence = statuses_of(stated)[0], Evidence("type", "nestjs-swagger", note.at)
        schema = session.model(ClassValidator).documented(note.options, "output")
        if code[0] in "45":
            failures.append(Reply(stated, schema=schema or None, evidence=evidence, at=note.at))
        elif not schemas.is_unknown(schema):
            successes[code] = schema if schemas.evidence_of(schema) else schemas.marked(schema, evidence)
    chosen = (successes.get(one) for one in (status, "200", "201", UNKNOWN_STATUS))
    return next(filter(None, chosen), None), failures
