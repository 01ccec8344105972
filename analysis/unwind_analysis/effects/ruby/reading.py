"""Read a call as Ruby writes it, where `send`, `&.` and symbols reach methods too."""

from collections.abc import Iterator
from contextlib import contextmanager

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of, entries_of
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.values import Choice, Const, Obj, Value, text_of
from unwind_analysis.exchanges.ruby.rails.params import Param
from unwind_analysis.flows.effect import Call
from unwind_analysis.flows.spelling import UNKNOWN, is_secret
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.languages.ruby import names
from unwind_analysis.languages.ruby.objects import name_of
from unwind_analysis.shapes.steps import Step

THIS = "this"
SENDERS = ("try", "try!", "send", "public_send", "__send__")
# In a tracer's state: the fields that `merge` has added to strong parameters.
MERGED = "merged parameters"


def is_written(call: Call) -> bool:
    """Say whether the call's node has its receiver and its arguments, as that of a loop has not."""
    return ir.called_name(call.node) in (call.name, names.SUPER, *SENDERS)


def receiver_node(call: Call) -> ir.Node | None:
    callee = call.node.callee
    is_plain = isinstance(callee, ir.Member) and is_written(call) and callee.name != names.SUPER
    return callee.owner if is_plain and isinstance(callee, ir.Member) else None


def subject(call: Call) -> str:
    """Spell the receiver."""
    if node := receiver_node(call):
        return call.tracer.spell(node)
    loop = call.tracer.around[-1] if call.tracer.around else None
    return loop.result if loop and loop.kind == "loop" and loop.result else THIS


def written(call: Call, position: int) -> ir.Node | None:
    is_sent = ir.called_name(call.node) in SENDERS and call.name not in SENDERS
    return call.written(position + is_sent) if is_written(call) else None


def spelled(call: Call, position: int) -> str:
    node = written(call, position)
    return call.tracer.spell(node) if node else spell_value(call.tracer, call.arguments.get(position))


def all_spelled(call: Call, start: int = 0) -> list[str]:
    return [spelled(call, one) for one in range(start, len(call.arguments.positional))]


def spell_value(tracer: Tracer, value: Value | None) -> str:
    if isinstance(value, Input):
        return ".".join((value.location, *value.path)).replace(".[]", "[]")
    is_plain = isinstance(value, Const) and not value.assumed
    return tracer.spell(ir.Literal(value.value)) if is_plain and isinstance(value, Const) else UNKNOWN


def word_of(node: ir.Node | None) -> str | None:
    """Return the text of a symbol or a string."""
    match node:
        case ir.Literal(str() as word) | ir.Operator("symbol", (ir.Literal(str() as word),)):
            return word
    return None


def entries(node: ir.Node | None) -> dict[str, ir.Node]:
    """Return the entries of a hash that is written out. `*` is the key of what is splatted into it."""
    pairs = node.entries if isinstance(node, ir.MapOf) else ()
    return {word_of(one.key) or "*": one.value for one in pairs}


def option(call: Call, *keys: str) -> ir.Node | None:
    given = entries(written(call, len(call.arguments.positional) - 1)) if call.arguments.positional else {}
    return next(filter(None, map(given.get, keys)), None)


def fields(call: Call, position: int = 0) -> dict[str, str]:
    """Spell each attribute of a hash or of strong parameters. `*` stands for those that are not known."""
    value = call.arguments.get(position)
    return _fields(call.tracer, written(call, position), value) if value else {}


def origin_name(value: Value | None) -> str:
    """Return the constant with which a chain of calls starts."""
    root = chain_of(value).root if value else None
    return (name_of(root) or "").partition(".")[0].removeprefix("Object::") if root else ""


def known_text(value: Value | None) -> str | None:
    return None if isinstance(value, Const) and value.assumed else text_of(value)


def result_of(call: Call, step: Step) -> Value:
    """Give what a call gives that is this step."""
    call.stands_for(step)
    return unknown()


@contextmanager
def added_by(tracer: Tracer) -> Iterator[list[Step]]:
    """Give a list that will have the steps which are added meanwhile."""
    holder, start = tracer.current, len(tracer.current)
    found: list[Step] = []
    yield found
    found += holder[start:]


def _fields(tracer: Tracer, node: ir.Node | None, value: Value | None) -> dict[str, str]:
    if isinstance(node, ir.MapOf):
        found: dict[str, str] = {}
        for key, held in entries(node).items():
            seen = tracer.seen.get(id(held))
            found |= _fields(tracer, held, seen) if key == "*" else {key: tracer.spell(held)}
        return found
    if isinstance(node, ir.ListOf) and len(node.items) == 1:
        return _fields(tracer, node.items[0], tracer.seen.get(id(node.items[0])))
    if isinstance(value, Choice) and len(value.options) == 1:
        value = value.options[0][1]
    if isinstance(value, Param) and value.permitted:
        place = spell_value(tracer, value)
        merged: dict[str, str] = tracer.state.get(MERGED, {}).get(value, {})
        return {path[0]: f"{place}.{path[0]}" for path in value.permitted} | merged
    whole = tracer.spell(node)
    if not isinstance(value, Obj) or value.is_open:
        return {"*": whole}
    found = {}
    for name, item, _, _ in entries_of(tracer.vm, value):
        text = UNKNOWN if is_secret(name) and isinstance(item, Const) else spell_value(tracer, item)
        found[name] = f"{whole}.{name}" if text == UNKNOWN != whole else text
    return found
