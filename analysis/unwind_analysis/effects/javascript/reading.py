"""Read a call as JavaScript writes it, where options are the entries of an object."""

import re
from collections.abc import Iterator

from unwind_analysis import ir
from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.values import Class, Closure, Library, Unknown, Value, base_of, text_of
from unwind_analysis.flows.effect import Call
from unwind_analysis.routing.recorder import alternatives

_MOST_LINKS = 40
# These types have a path as a library's do.
_UNTYPED = re.compile(r"(any|unknown)\b(?!-)")


def bare(node: ir.Node | None) -> ir.Node | None:
    return bare(node.value) if isinstance(node, ir.Cast) else node


def entry(options: ir.Node | None, *names: str) -> ir.Node | None:
    """Return what an object literal has under one of these keys."""
    options = bare(options)
    pairs = options.entries if isinstance(options, ir.MapOf) else ()
    return next((bare(one.value) for one in reversed(pairs) if ir.keyword(one) in names), None)


def option(options: ir.Node | None, name: str) -> ir.Node | None:
    """Return an entry of a literal, or else what reads it from options that were made elsewhere."""
    options = bare(options)
    return ir.Member(options, name) if isinstance(options, ir.Name | ir.Member) else entry(options, name)


def fields(call: Call, written: ir.Node | None) -> dict[str, str]:
    """Spell an object, or the one object of a list. `*` stands for what is given whole."""
    written = bare(written)
    if isinstance(written, ir.ListOf) and len(written.items) == 1:
        written = written.items[0].value if isinstance(written.items[0], ir.Spread) else written.items[0]
    is_callback = isinstance(written, ir.Function) or isinstance(call.tracer.seen.get(id(written)), Closure)
    return call.fields(written) if written and not is_callback else {}


def options_of(value: Value | None) -> list[Value]:
    return [one for _, one in alternatives(value)] if value else []


def known_text(value: Value | None) -> str | None:
    """Return the text that a value is in every case."""
    texts = {text_of(one) for one in options_of(value)}
    return texts.pop() if len(texts) == 1 else None


def receivers(call: Call) -> list[Value]:
    """Return each thing that a method may be called on. For `super.save()`, that is the object itself."""
    inherited = (receiver_of(one)[0] for one in options_of(call.callee))
    return list(dict.fromkeys((*options_of(call.receiver), *filter(None, inherited))))


def library_of(session: Session, value: Value | None) -> str:
    """Return the path of the library that a value comes from: by its making, its type or its base class."""
    return next((path for path in _paths(session, options_of(value)) if not _UNTYPED.match(path)), "")


def _paths(session: Session, pending: list[Value]) -> Iterator[str]:
    for one in pending:
        if isinstance(one, Library):
            yield one.path
            continue
        declared = base_of(session.types.of(one) or one)
        base = classes.foreign_base(session.vm, declared) if isinstance(declared, Class) else declared
        if isinstance(base, Library):
            yield base.path
        elif isinstance(one, Unknown) and one.origin and len(pending) < _MOST_LINKS:
            pending += options_of(one.origin.source)
