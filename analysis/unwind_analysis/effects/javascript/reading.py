"""Read the arguments of a call as JavaScript writes them, where options are the entries of an object."""

from unwind_analysis import ir
from unwind_analysis.evaluate.values import Choice, Value, text_of
from unwind_analysis.flows.effect import Call


def bare(node: ir.Node | None) -> ir.Node | None:
    return bare(node.value) if isinstance(node, ir.Cast) else node


def entry(options: ir.Node | None, *names: str) -> ir.Node | None:
    """Return what an object literal has under one of these keys."""
    options = bare(options)
    pairs = options.entries if isinstance(options, ir.MapOf) else ()
    return next((bare(one.value) for one in reversed(pairs) if ir.keyword(one) in names), None)


def fields(call: Call, written: ir.Node | None) -> dict[str, str]:
    """Spell an object, or the one object of a list. `*` stands for what is given whole."""
    written = bare(written)
    if isinstance(written, ir.ListOf) and len(written.items) == 1:
        written = written.items[0].value if isinstance(written.items[0], ir.Spread) else written.items[0]
    return call.fields(written) if written else {}


def known_text(value: Value | None) -> str | None:
    """Return the text that a value is in every case."""
    texts = {text_of(one) for _, one in value.options} if isinstance(value, Choice) else {text_of(value)}
    return texts.pop() if len(texts) == 1 else None
