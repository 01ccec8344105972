"""Solve dependencies as FastAPI does: the deepest first, each once, and each as a step of the request."""

import re
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, site_of, texts_of
from unwind_analysis.detail.notes import Step
from unwind_analysis.detail.symbols import Shaped, unknown
from unwind_analysis.evaluate.values import (
    Arguments,
    Bound,
    Class,
    Closure,
    Const,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    base_of,
    is_none,
)
from unwind_analysis.exchanges.python.fastapi.inputs import Inputs
from unwind_analysis.exchanges.python.fastapi.signatures import (
    ANY,
    Parameter,
    Signature,
    is_dependency,
    signature_of,
)
from unwind_analysis.exchanges.python.starlette.chain import apply_library
from unwind_analysis.exchanges.python.starlette.parts import Draft, Request
from unwind_analysis.guards.python.fastapi_security import FastApiSecurity, scheme_object
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes import schemas
from unwind_analysis.typings.python import records
from unwind_analysis.typings.python.forms import name_of
from unwind_analysis.validators.python.pydantic.fields import is_model
from unwind_model.flows import CALLER, PROVIDED

_MOST_NESTED = 24
_INPUTS = ("path", "query", "body", "form", "file")
_CALLER_NAME = re.compile(r"(^|_)(user|superuser|admin|caller|principal|identity|me)$")
_PASSWORD_FORM = {"grant_type": False, "username": True, "password": True}
_PASSWORD_FORM |= {"scope": False, "client_id": False, "client_secret": False}

Scopes = tuple[str, ...]


class RefusedError(Exception):
    """A probe has ended at a dependency."""


class Solved(NamedTuple):
    """`knows_caller` says whether credentials went into it, and `reads_input` whether anything else did."""

    value: Value
    knows_caller: bool = False
    reads_input: bool = False

    def meaning(self, name: str) -> str:
        """Spell what the parameter of this name stands for. A row that the caller owns is not the caller."""
        is_caller = self.knows_caller and not self.reads_input and _CALLER_NAME.search(name)
        return CALLER if is_caller else f'{PROVIDED}("{name}")'


class Solver:
    def __init__(self, request: Request, draft: Draft) -> None:
        self.inputs = Inputs(request.exchange)
        self._request = request
        self._draft = draft
        self._exchange = request.exchange
        self._session = request.exchange.session
        self._solved: dict[Hashable, Solved] = {}
        self._depth = 0

    def solve(self, marker: Value, declared: Value, callee: Callee, scopes: Scopes = ()) -> Solved:
        """`marker` is a `Depends(…)`. Without an argument, it depends on the `declared` type."""
        given = (arguments_of(marker) if is_dependency(marker) else None) or Arguments([marker])
        target = declared if is_none(given.at(0, "dependency")) else given.at(0, "dependency")
        scopes = (*scopes, *texts_of(given.named.get("scopes")))
        name = callee.name or ir.label(given.written_at(0)) or _name_of(target)
        callee = callee._replace(name=name, definition=site_of(marker) or callee.definition)
        key = (_identity(target), scopes)
        if key not in self._solved:
            self._solved[key] = Solved(unknown())
            self._depth += 1
            try:
                self._solved[key] = self._run(target, callee, scopes)
            finally:
                self._depth -= 1
        return self._solved[key]

    def prepare(
        self, parameters: list[Parameter], scopes: Scopes, *, is_of_handler: bool
    ) -> dict[str, Solved]:
        """Solve the dependencies among parameters. A security scheme is left to the step that uses it."""
        return {
            one.name: self.solve(one.marker, one.type, Callee(None, definition=one.at), scopes)
            for one in parameters
            if one.kind == "dependency"
            and one.marker
            and not self.inputs.is_in_path(one)
            and (is_of_handler or not self._scheme_of(one))
        }

    def fill(
        self, signature: Signature, solved: dict[str, Solved], scopes: Scopes, *, is_of_handler: bool
    ) -> Arguments:
        if signature.is_open:
            self._exchange.notes.partial.update(("query", "body"))
        named = {name: one.value for name, one in solved.items()}
        for one in signature.parameters:
            if one.name not in named:
                named[one.name] = self._value_of(one, scopes, is_of_handler)
        return Arguments(named=named, is_open=signature.is_open)

    def note_guard(self, step: Step, given: Iterable[Solved]) -> bool:
        """A step that is told who calls, and may refuse, is a guard. Say whether it does either."""
        notes, is_told = self._exchange.notes, any(one.knows_caller for one in given)
        refuses = any(one.step is step and one.status in ("401", "403") for one in notes.outcomes)
        step.reads_identity |= is_told and refuses
        return is_told or refuses

    def _value_of(self, parameter: Parameter, scopes: Scopes, is_of_handler: bool) -> Value:
        match parameter.kind:
            case None:
                return self._session.typed(parameter.type)
            case "request":
                return self._request
            case "response":
                return self._draft
            case "scopes":
                return Obj(
                    slots={"scopes": Seq(list(map(Const, scopes))), "scope_str": Const(" ".join(scopes))}
                )
            case "dependency" if (scheme := self._scheme_of(parameter)) and parameter.marker:
                own = texts_of((arguments_of(parameter.marker) or Arguments()).named.get("scopes"))
                return self._session.model(FastApiSecurity).ask(self._exchange, scheme, (*scopes, *own))
        return self.inputs.take(parameter, is_of_handler=is_of_handler)

    def _scheme_of(self, parameter: Parameter) -> Value | None:
        given = arguments_of(parameter.marker) if parameter.marker else None
        return scheme_object(self._session.vm, given.at(0, "dependency")) if given else None

    def _run(self, target: Value, callee: Callee, scopes: Scopes) -> Solved:
        exchange, session = self._exchange, self._session
        signature = signature_of(session, target) if self._depth <= _MOST_NESTED else None
        solved = self.prepare(signature.parameters, scopes, is_of_handler=False) if signature else {}
        # One that is given nothing is run as any helper is, so that the routes share its result.
        function = signature.function if signature and signature.parameters else None
        notes = exchange.notes
        claims, partial = len(notes.claims), set(notes.partial)
        with exchange.step(callee._replace(definition=function.node.at) if function else callee) as step:
            if signature is None:
                value: Value | None = self._run_foreign(target, scopes)
            else:
                value = self._call(
                    target, signature, self.fill(signature, solved, scopes, is_of_handler=False)
                )
            if value:
                exchange.passes()
            is_told = self.note_guard(step, solved.values())
        if signature and (is_told or step.schemes):
            # What it reads without declaring it, to check or to log the caller, is its own affair.
            notes.claims[claims:] = [one for one in notes.claims[claims:] if one.evidence.kind == "validator"]
            notes.partial = partial
        if step.schemes and not step.scopes:
            step.hinted_scopes += scopes
        if exchange.is_stopped_by(step):
            raise RefusedError
        kinds = {one.kind for one in signature.parameters} if signature else set()
        return Solved(
            value or unknown(),
            is_told or bool(step.schemes or step.level or step.reads_identity),
            not kinds.isdisjoint(_INPUTS) or any(one.reads_input for one in solved.values()),
        )

    def _call(self, target: Value, signature: Signature, given: Arguments) -> Value | None:
        exchange, vm, function = self._exchange, self._session.vm, signature.function
        if function is None and is_model(vm, target):
            return self._session.typed(target)
        result = exchange.run(lambda: vm.call_with(target, given))
        body = function and vm.enter(function.node.at.path, function.node.body)
        if body and body.is_generator and isinstance(result, Seq):
            # What comes after the `yield` runs once the response is sent.
            return vm.item(result, Const(0)) if result.items else None
        return result

    def _run_foreign(self, target: Value, scopes: Scopes) -> Value:
        exchange, vm, cls = self._exchange, self._session.vm, base_of(target)
        if scheme := scheme_object(vm, target):
            return self._session.model(FastApiSecurity).ask(exchange, scheme, scopes)
        paths = records.library_bases(vm, cls) if isinstance(cls, Class) else [name_of(cls)]
        if form := next((one for one in paths if ".OAuth2PasswordRequestForm" in one), None):
            for name, is_needed in _PASSWORD_FORM.items():
                options: dict[str, Value] = {
                    "required": Const(is_needed or (name, "Strict" in form) == ("grant_type", True))
                }
                field = Parameter(name, "form", ANY, exchange.current.at, None, options, schemas.STRING)
                self.inputs.take(field, is_of_handler=False)
            return Shaped({})
        apply_library(exchange, target)
        if exchange.current.is_opaque or isinstance(target, Unknown) or "filter" in name_of(target):
            exchange.notes.partial.update(("query", "body"))
        return exchange.identity() if exchange.current.level else unknown()


def _identity(target: Value) -> Hashable:
    """A function that was carried over from start-up is the same as the one that its module has."""
    if isinstance(target, Bound):
        return _identity(target.function), target.this
    return (target.node.at, target.scope) if isinstance(target, Closure) else target


def _name_of(target: Value) -> str:
    match base_of(target):
        case Closure(node=node) | Class(node=node) | Bound(Closure(node=node)) | Obj(Class(node=node)):
            return node.name or "anonymous"
        case Library(path):
            return path.rpartition(".")[2]
    return "unknown dependency"
