"""What Nest injects for a token, and which handler a bus of @nestjs/cqrs calls."""

import re
from collections import defaultdict
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Typed, unknown
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.values import Arguments, Class, Obj, Value, innermost_function
from unwind_analysis.languages.javascript import types
from unwind_analysis.orms.javascript.watching import nodes_of
from unwind_analysis.typings.javascript.decorators import decorators_of
from unwind_analysis.typings.javascript.typescript import TypeScript

CQRS = "@nestjs/cqrs"

_PROVIDES = re.compile(rb"\buse(Class|Existing)\s*:")
_HANDLES = re.compile(rb"@(?:Command|Query)Handler\(\s*(\w+)")

# By a token as it is spelled, the files that provide it, each with the expression of the class.
_Providers = dict[str, list[tuple[str, ir.Node]]]


def providers_of(session: Session) -> _Providers:
    return session.memo("nest providers", partial(_providers, session), _Providers())


def injected(session: Session, cls: Class) -> Arguments | None:
    """Return a constructor's arguments if any is a custom provider. A token with several is not known."""
    vm, providers = session.vm, providers_of(session)
    found = classes.find(vm, classes.ancestry(vm, cls), "constructor", cls) if providers else None
    function = innermost_function(found) if found else None
    body = function and vm.enter(function.node.at.path, function.node.body)
    if not (function and body):
        return None
    listed = [providers.get(_token_of(session, function.node.at.path, one), []) for one in body.parameters]
    given = [
        Typed(session, partial(evaluated, session, *one[0])) if len(one) == 1 else unknown() for one in listed
    ]
    return Arguments(list[Value](given), is_open=True) if any(listed) else None


def executed(session: Session, message: Value) -> Value | None:
    """Run the handler of a command or a query."""
    cls, vm = message.cls if isinstance(message, Obj) else None, session.vm
    if cls is None or vm.exchange is None:
        return None
    files = session.memo("nest handlers", partial(_handlers, session), dict[str, list[str]]())
    paths = files.get(cls.node.name or "", [])
    for handler in (one for path in paths for one in session.model(TypeScript).classes(path)):
        if any(one.arguments.get(0) is cls for one in decorators_of(session, handler).of(CQRS)):
            return vm.call(vm.member(session.types.instance(handler), "execute"), message)
    return None


def _handlers(session: Session) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path in session.memory.matching(_HANDLES):
        for name in _HANDLES.findall(session.memory.text(path) or b""):
            found[name.decode()].append(path)
    return dict(found)


def _providers(session: Session) -> _Providers:
    """Evaluating a module's list would load every provider in it, so tokens go by their spelling."""
    found: _Providers = {}
    for path in session.memory.matching(_PROVIDES):
        for node in nodes_of(session.vm.sources.body(path, ())):
            pairs = (
                (one for one in node.entries if isinstance(one, ir.Pair))
                if isinstance(node, ir.MapOf)
                else ()
            )
            entries = {ir.keyword(one): one.value for one in pairs}
            held = entries.get("useClass") or entries.get("useExisting")
            if held and (token := _spelled(entries.get("provide"))) and not token.startswith("APP_"):
                found.setdefault(token, []).append((path, held))
    return found


def _token_of(session: Session, path: str, parameter: ir.Parameter) -> str:
    if isinstance(parameter.decorators, ir.Deferred):
        for node in nodes_of(session.vm.sources.body(path, parameter.decorators.body)):
            if isinstance(node, ir.Call) and ir.called_name(node) == "Inject" and node.arguments:
                return _spelled(node.arguments[0])
    declared = parameter.full_type
    return declared.name.removeprefix(types.PREFIX) if isinstance(declared, ir.Name) else ""


def _spelled(token: ir.Node | None) -> str:
    return repr(token.value) if isinstance(token, ir.Literal) else ir.label(token) or ""


def evaluated(session: Session, path: str, node: ir.Node) -> Value:
    vm = session.vm
    with vm.detached():
        return vm.eval(node, vm.load(vm.module(path)))
