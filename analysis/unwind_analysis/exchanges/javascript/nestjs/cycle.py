"""A request's way through a Nest application."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

from unwind_analysis import ir
from unwind_analysis.detail.chains import number_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.notes import Outcome
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply, Shaped, unknown
from unwind_analysis.evaluate.branches import choose
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Class, Conditions, Library, Obj, Seq, Value
from unwind_analysis.exchanges.javascript.cycle import Next
from unwind_analysis.exchanges.javascript.express import ExpressCycle, Response
from unwind_analysis.exchanges.javascript.nestjs import exceptions, results, unlisted
from unwind_analysis.exchanges.javascript.nestjs.context import COMMON, Context, instance_of
from unwind_analysis.exchanges.javascript.nestjs.guards import method_of, run_guard
from unwind_analysis.exchanges.javascript.nestjs.parameters import Parameters
from unwind_analysis.exchanges.javascript.replies import BYTES, reply_of
from unwind_analysis.exchanges.javascript.statuses import OK, Statuses
from unwind_analysis.frameworks.nestjs.application import FILTERS
from unwind_analysis.frameworks.nestjs.decorators import ENHANCERS
from unwind_analysis.routing.recorder import alternatives, flattened
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import HTML

# Their handlers return a status along with the body.
_BY_CONTRACT = ("@ts-rest/nest", "@orpc/nest")


class _Statuses(Statuses):
    """Nest sets the route's status before the handler runs."""

    preset: Value = OK

    def current(self, default: Value = OK, exits: Sequence[Conditions] = ()) -> Value:
        return super().current(self.preset, exits)


class _Response(Response):
    """It also has the names that Fastify's reply has."""

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return super().member(vm, {"code": "status", "setCookie": "cookie"}.get(name, name), this)


class NestCycle(ExpressCycle):
    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        self.statuses = self._statuses = _Statuses(exchange)
        self.response = self.request.slots["res"] = _Response(exchange, self.statuses)
        self.context = Context(exchange, [self.request, self.response, Next(exchange)])
        # What a filter sends is kept for other routes, so it is told nothing of the request.
        self._host = Context(exchange, [unknown(), _Response(exchange, self.statuses), unknown()])
        self._is_documented = False
        self._handle, exchange.on_error = exchange.on_error, self._fail

    def serve_route(self) -> None:
        exchange, rest = self.exchange, list(self.exchange.linked.middleware)
        kinds: list[list[Callee]] = []
        for kind in reversed(ENHANCERS):
            first = len(rest) - int(number_of(exchange.option(kind)) or 0)
            rest, kinds = rest[:first], [rest[first:], *kinds]
        guards, interceptors, pipes = kinds
        refusing = [
            one
            for one in interceptors
            # A flow has them all, and a contract needs only those that may refuse.
            if not self.vm.allowance.shares_work or unlisted.refuses(self.vm, exchange.value_of(one))
        ]
        for listed, name, run in (
            (rest, "use", self._use),
            (guards, "canActivate", partial(run_guard, self.context)),
            (refusing, "intercept", partial(unlisted.run_interceptor, self.context)),
        ):
            if listed is guards:
                unlisted.run_libraries(self.context)
            for callee in listed:
                value = exchange.value_of(callee)
                own = method_of(self.vm, value, name)
                with exchange.step(callee._replace(definition=own.node.at) if own else callee) as step:
                    run(value)
                if exchange.is_stopped_by(step):
                    return
        with exchange.step(exchange.linked.route.handler, is_handler=True):
            wrappers, checks = (
                [exchange.value_of(one) for one in listed] for listed in (interceptors, pipes)
            )
            exchange.run(lambda: self._handle_request(wrappers, checks))

    def error_handlers(self) -> list[Value]:
        """The filter that was added last is asked first."""
        local = (
            note.arguments.positional[::-1]
            for note in self.context.decorators.of(COMMON)
            if note.name == "UseFilters"
        )
        shared = [*exceptions.provided_filters(self.exchange.session), *self.exchange.router_options(FILTERS)]
        listed = (one for value in (*chain(*local), *shared[::-1]) for _, one in flattened(value))
        return [one for one in listed if method_of(self.vm, one, "catch")]

    def handle_error(self, handler: Value, error: Value) -> None:
        exchange = self.exchange
        if exceptions.catches(exchange.session, handler, error):
            exchange.call(self.vm.member(instance_of(exchange.session, handler), "catch"), error, self._host)
        else:
            exchange.on_error(error, None)

    def default_reply(self, status: Value | None, error: Value) -> Reply:
        return Reply(status, exceptions.body_of(self.vm, error))

    def _outcomes(self, thrown: Value, preset: Value | None, handlers: list[Value]) -> list[Outcome]:
        """Most errors come from guards and services that many routes share, and so do the filters."""
        compute = partial(super()._outcomes, thrown, preset, handlers)
        if preset or not handlers:
            return compute()
        key = ("nest error", exceptions.fingerprint(Seq([thrown, *handlers])), self.exchange.is_probe)
        return self._shared(key, compute)

    def _fail(self, error: Value, at: ir.Site | None) -> None:
        """Some filters answer every error with a success, which says nothing of what the route returns."""
        outcomes = self.exchange.notes.outcomes
        first = len(outcomes)
        self._handle(error, at)
        outcomes[first:] = [one for one in outcomes[first:] if one.status[0] != "2"]

    def _use(self, middleware: Value) -> None:
        if isinstance(middleware, Class | Obj) and method_of(self.vm, middleware, "use"):
            middleware = self.vm.member(instance_of(self.exchange.session, middleware), "use")
        self.run(middleware)

    def _handle_request(self, interceptors: list[Value], pipes: list[Value]) -> Value:
        exchange, context, vm = self.exchange, self.context, self.vm
        vm.budget.step()
        status = self._statuses.preset = results.status_of(context)
        if (
            context.function is None
            or context.controller is None
            or context.decorators.of(*_BY_CONTRACT).listed
        ):
            exchange.lend(self.request, "")
            exchange.respond(Reply(status if context.function is None else None))
            return NONE
        parameters = Parameters(context, pipes)
        for one in interceptors:
            parameters.take_uploads(one)
        given = parameters.of(context.function)
        if not exchange.is_probe:
            self._promise(status, interceptors)
        this = instance_of(exchange.session, context.controller)
        result = exchange.call(vm.bind(context.function, this), *given)
        body = vm.sources.body(context.function.node.at.path, context.function.node.body)
        if result is None and body and not exchange.is_probe and not _ends_by_throwing(body):
            # What makes it throw is more likely a setting's default than the code itself.
            result = vm.declare(unknown(), None, body.full_type, context.function.scope)
        if parameters.responds_itself:
            self.statuses.drain(only_failures=False)
            if result and not exchange.notes.successes():
                # Nest has set the route's status, but code that is not followed may set another.
                exchange.respond(Reply(None))
                exchange.promise(Reply(status))
        elif result:
            vm.each(result, partial(self._send, interceptors))
        return NONE

    def _promise(self, status: Value, interceptors: list[Value]) -> None:
        exchange = self.exchange
        schema, failures = results.documented(self.context, statuses_of(status)[0])
        for failure in failures:
            exchange.promise(failure)
        if schema:
            self._is_documented = True
            # What is documented is often only what the handler returns, without the envelope around it.
            sent = exchange.session.shape(self._intercepted(Shaped(schema), interceptors), exchange.here)
            is_whole = schemas.properties_of(sent).keys() <= schemas.properties_of(schema).keys()
            exchange.promise(Reply(status, schema=schema if is_whole else sent))

    def _send(self, interceptors: list[Value], result: Value) -> Value:
        status, media_type = self.statuses.current(), results.media_type_of(self.context)
        if isinstance(result, Library) and result.path.endswith(".StreamableFile()"):
            reply = Reply(status, media_type=media_type or self.response.media_type or BYTES)
        elif statuses_of(status)[0][0] == "3" or self.context.of_method.find("Render", "Sse"):
            reply = Reply(status, media_type=media_type)
        else:
            body = result if self.exchange.is_probe else self._intercepted(result, interceptors)
            reply = reply_of(status, body, media_type or self.response.media_type, HTML)
            if self._is_documented and reply.body:
                # Only the fields that the code itself puts there are held against the documentation.
                names = body.keys if isinstance(body, Obj) and body.cls is None else {}
                reply.body = Obj(slots=dict.fromkeys(names, unknown()), keys=names) if names else unknown()
        self.exchange.respond(reply)
        return NONE

    def _intercepted(self, result: Value, interceptors: list[Value]) -> Value:
        """Only those that map the result are run, and only an object that they make of it counts."""
        vm, exchange = self.vm, self.exchange
        for interceptor in reversed(interceptors):
            own = method_of(vm, interceptor, "intercept")
            body = own and vm.sources.body(own.node.at.path, own.node.body)
            if body and "map" in body.called_names:
                method = vm.member(instance_of(exchange.session, interceptor), "intercept")
                with self._aside(method):
                    made = exchange.call(method, self.context, results.Stream(result))
                streams = (one for _, one in alternatives(made or NONE) if isinstance(one, results.Stream))
                values = [one for stream in streams for _, one in alternatives(stream.value)]
                objects = [one for one in values if isinstance(one, Obj) and one is not result and one.slots]
                # An envelope's class would only say that it holds something.
                plain = (Obj(slots=one.slots, keys=one.keys) for one in objects)
                result = choose(((), one) for one in plain) if objects else result
        return result


def _ends_by_throwing(body: ir.Body) -> bool:
    return any(isinstance(one, ir.Jump) and one.exit is ir.Exit.THROW for one in body.statements)
