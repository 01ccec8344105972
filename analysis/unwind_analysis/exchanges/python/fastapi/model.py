"""FastAPI: middleware, then the dependencies of the routers and the route, then the handler's own."""

from contextlib import suppress

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.notes import Step
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate import calls, classes
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Class,
    Closure,
    Library,
    Obj,
    Unknown,
    Value,
    base_of,
    innermost_function,
)
from unwind_analysis.exchanges.python.fastapi.dependencies import RefusedError, Solved, Solver
from unwind_analysis.exchanges.python.fastapi.responses import Responses
from unwind_analysis.exchanges.python.fastapi.signatures import (
    ANY,
    Signature,
    class_parameters,
    signature_of,
)
from unwind_analysis.exchanges.python.starlette import chain, replies
from unwind_analysis.exchanges.python.starlette.errors import ErrorHandlers
from unwind_analysis.exchanges.python.starlette.model import Starlette
from unwind_analysis.exchanges.python.starlette.parts import Next, Request
from unwind_analysis.exchanges.python.starlette.replays import run_once
from unwind_analysis.routing.records import Callee
from unwind_analysis.typings.python import records
from unwind_analysis.typings.python.forms import name_of, take_apart
from unwind_analysis.validators.python.pydantic.options import last_name

_PAGINATION = {"Page": "Params", "LimitOffsetPage": "LimitOffsetParams", "CursorPage": "CursorParams"}


class FastApi(Model):
    name = "fastapi"
    title = "FastAPI and Cadwyn"
    covers = (
        "Parameters, forms, files, dependencies at any level, response models and classes, `responses=`, "
        "route classes, class-based views, fastapi-pagination"
    )
    omits = "`dependency_overrides`; signatures that code builds; what Cadwyn's older versions change"
    packages = ("fastapi.",)
    frameworks = ("fastapi", "cadwyn")

    def serve(self, exchange: Exchange) -> None:
        request = Request(exchange)
        exchange.on_error = handlers = ErrorHandlers(request)
        wrappers = len(exchange.linked.trail.wrappers)
        dependencies = []
        for position, callee in enumerate(exchange.linked.middleware):
            value = exchange.value_of(callee)
            if last_name(value) != "Middleware()" and position >= wrappers:
                dependencies.append((callee, value))
            elif not chain.run_middleware(request, callee, value):
                return
        if "route_class" not in exchange.linked.route.options:
            self.session.model(Starlette).serve_endpoint(request)
        elif self._run_route_class(request):
            with suppress(RefusedError):
                self._serve_route(request, dependencies, handlers)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        vm, name = self.vm, last_name(callee)
        if name in ("Depends", "Security"):
            # Evaluating an annotation during a request must not run the dependency as a callback.
            return calls.call_foreign(vm, callee, arguments)
        if name == "jsonable_encoder":
            return arguments.at(0, "obj")
        if name == "get_route_handler" and vm.exchange:
            return Next(vm.exchange)
        if name == "http_exception_handler":
            return replies.error_reply(self.session, arguments.at(1, "exc"), is_json=True)
        return Reply(422) if name == "request_validation_exception_handler" else None

    def _serve_route(
        self, request: Request, listed: list[tuple[Callee, Value]], handlers: ErrorHandlers
    ) -> None:
        exchange, handler = request.exchange, chain.handler_of(request.exchange)
        signature = signature_of(self.session, handler) or Signature([], is_open=True)
        responses = Responses(exchange, innermost_function(handler))
        solver = Solver(request, responses.draft)
        for callee, marker in listed:
            solver.solve(marker, ANY, callee)
        solved = self._view_of(solver, handler, signature)
        solved |= solver.prepare(
            [one for one in signature.parameters if one.name not in solved], (), is_of_handler=True
        )
        self._paginate(solver, responses.model)
        steps, route = exchange.notes.steps, exchange.linked.route
        # A credential that is one of the handler's own parameters is asked for before the handler runs.
        with exchange.step(Callee(route.handler.name, route.piece.place)) as reader:
            given = solver.fill(signature, solved, (), is_of_handler=True)
            exchange.passes()
        solver.inputs.declare_body()
        exchange.bind(solver.inputs.places | {name: one.meaning(name) for name, one in solved.items()})
        for result in chain.run_handler(exchange, handler, given) if chain.run_decorators(exchange) else ():
            responses.send(result)
        for step in steps[steps.index(reader) + 1 :]:
            solver.note_guard(step, [*solved.values(), Solved(NONE, bool(reader.schemes))])
        if not exchange.is_probe:
            responses.promise(handlers, may_fail=solver.inputs.may_fail)

    def _view_of(self, solver: Solver, handler: Value, signature: Signature) -> dict[str, Solved]:
        """In a class-based view, `self` depends on the class and on its fields."""
        owner = signature.function.owner if signature.function else None
        if owner is None or not isinstance(handler, Closure) or not signature.parameters:
            return {}
        first = signature.parameters[0]
        if first.name != "self" or first.marker:
            return {}
        fields = solver.prepare(class_parameters(self.session, owner), (), is_of_handler=True)
        has_constructor = classes.find(self.vm, classes.ancestry(self.vm, owner), "__init__", owner)
        view = (
            solver.solve(owner, owner, Callee(None)) if has_constructor else Solved(Obj(owner, is_open=True))
        )
        if isinstance(view.value, Obj):
            for name, one in fields.items():
                self.vm.write(view.value, name, one.value)
        return {"self": Solved(view.value, any(one.knows_caller for one in (view, *fields.values())))}

    def _paginate(self, solver: Solver, model: Value | None) -> None:
        """fastapi-pagination gives the routes that return one of its pages the parameters for it."""
        cls = base_of(take_apart(self.vm, model).base) if model else NONE
        if isinstance(cls, Class) and "__params_type__" in cls.slots:
            solver.solve(self.vm.member(cls, "__params_type__"), ANY, Callee(None))
            return
        for path in records.library_bases(self.vm, cls) if isinstance(cls, Class) else [name_of(cls)]:
            if path.startswith("fastapi_pagination.") and (name := _PAGINATION.get(path.rpartition(".")[2])):
                solver.solve(Library(f"fastapi_pagination.{name}"), ANY, Callee(None))

    def _run_route_class(self, request: Request) -> bool:
        """A route class may wrap every handler, as a middleware does. Say whether the request goes on."""
        exchange, vm, cls = request.exchange, self.vm, request.exchange.option("route_class")
        if not isinstance(cls, Class):
            return True
        method = classes.find(vm, classes.ancestry(vm, cls), "get_route_handler", Obj(cls, is_open=True))
        if method is None:
            return True

        def run() -> Step:
            with exchange.step(Callee(cls.node.name, definition=cls.node.at)) as step:
                if wrapper := exchange.call(method):
                    chain.respond_to_refusals(exchange, exchange.call(wrapper, request))
            return step

        return not exchange.is_stopped_by(run_once(request, cls, run))
