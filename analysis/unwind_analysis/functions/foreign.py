"""Tell a call of a library from one that is not resolved, and may well be of the project's own code."""

import re

from unwind_analysis import ir
from unwind_analysis.detail.symbols import Typed
from unwind_analysis.evaluate.values import (
    Const,
    Library,
    Native,
    Obj,
    Pattern,
    Seq,
    Symbol,
    Unknown,
    Value,
    base_of,
)
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.languages import language_of
from unwind_analysis.languages.ruby.objects import Instance, Namespace
from unwind_analysis.typings.go.kinds import pointee

# What has such a type, or is only handed back by such a function, may well be an object of the project.
_VAGUE = re.compile(
    r"(<type>)?(typing\.|builtins\.)?(any|unknown|object|Any|Object|Callable|collections\.abc\.Callable|Self|"
    r"TypeVar|next|getattr|max|min|cast|type|copy\.(deep)?copy|dataclasses\.replace)\("
)
_DISPATCHING = frozenset({"try", "send", "public_send"})
_OVERLOADED = "is overloaded"
# A language's own functions of which the evaluator has no model.
_BUILT_IN = {
    "go": frozenset({"cap", "clear", "close", "max", "min", "panic", "print", "println", "recover"}),
    "ruby": frozenset(
        {"abort", "exit", "fail", "format", "p", "pp", "print", "puts", "raise", "rand", "sleep", "warn"}
    ),
}
_MIDDLE_OF_CHAIN = re.compile(r"(?<=\(\))\..*\(\)(?=\.[^.]*$)")


def library_name(callee: Library) -> str | None:
    """Of a long chain, only the ends are spelled."""
    if _VAGUE.match(callee.path):
        return None
    return _MIDDLE_OF_CHAIN.sub(".…", callee.path.replace("<type>", ""))


def belongs_to_library(
    tracer: Tracer, node: ir.Call, callee: Value, receiver: Value | None, result: Value | None
) -> bool:
    name, language = ir.called_name(node), language_of(node.at.path)
    if isinstance(callee, Native):
        is_lost = isinstance(receiver, Unknown) and name in _DISPATCHING
        return not is_lost and not (isinstance(result, Unknown) and result.reason.endswith(_OVERLOADED))
    is_bare = ir.label(node.callee) in (name, f"this.{name}")
    if is_bare and language and name in _BUILT_IN.get(language.name, ()):
        return True
    return _has_only_foreign_methods(tracer, receiver)


def _has_only_foreign_methods(tracer: Tracer, receiver: Value | None) -> bool:
    """Of a class that a library is the base of, only the methods that the project lacks come here."""
    match receiver:
        case Const(value):
            return value is not None
        case Instance() | Namespace():
            cls = receiver.cls if isinstance(receiver, Instance) else receiver
            return cls.is_class and any(isinstance(one, Library) for one in cls.ancestors(tracer.vm))
        case Typed():
            written = base_of(receiver.type)
            if isinstance(written, Library) and written.path.startswith("java.util."):
                return True
            declared = base_of(pointee(tracer.vm.session.types.of(receiver) or receiver))
            return isinstance(declared, Library) and not _VAGUE.match(f"{declared.path}(")
        case Unknown(text=str()) | Seq() | Pattern() | Obj(is_map=True):
            return True
    return isinstance(receiver, Symbol) and tracer.step_behind(receiver) is not None
