"""Find the handler for what a request throws, as Starlette does: by its status, then by its class."""

from unwind_analysis import ir
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.notes import Step
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.values import Arguments, Choice, Class, Const, Library, Obj, Seq, Value
from unwind_analysis.exchanges.python.starlette import replies
from unwind_analysis.exchanges.python.starlette.parts import Request
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.routing.records import Router
from unwind_analysis.shapes.contract import UNKNOWN_STATUS


def own_routers(exchange: Exchange) -> tuple[Router, ...]:
    """Return the routers from the innermost application on. One that is mounted inherits nothing."""
    routers = exchange.linked.trail.routers
    return routers[max((n for n, one in enumerate(routers) if one.is_app), default=0) :]


class ErrorHandlers:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._exchange = request.exchange
        self._app = own_routers(request.exchange)[0]
        self._is_handling = False
        self._seen: set[tuple[Step, ir.Site | None, object]] = set()

    def __call__(self, thrown: Value, at: ir.Site | None) -> None:
        exchange, vm = self._exchange, self._exchange.vm
        with vm.budget.for_wiring():
            if isinstance(thrown, Class):
                thrown = exchange.session.types.instance(thrown)
            usual = replies.error_reply(exchange.session, thrown, is_json=self._app.framework != "starlette")
            key = (thrown.cls if isinstance(thrown, Obj) else None, *statuses_of(usual and usual.status))
            if (exchange.current, at, key) not in self._seen or exchange.is_probe:
                self._seen.add((exchange.current, at, key))
                for reply in self.replies_to(thrown, usual):
                    reply.at = at or reply.at
                    # A status that is passed on from a caught error is one of those that are known.
                    known = [one for one in statuses_of(reply.status) if one != UNKNOWN_STATUS]
                    if known:
                        reply.status = Choice(tuple(((), Const(int(one))) for one in known))
                    if known or not exchange.current.schemes:
                        exchange.respond(reply)

    def replies_to(self, thrown: Value, usual: Reply | None) -> list[Reply]:
        """`usual` is what the framework answers by itself. A 500 is a fault, which any endpoint may have."""
        exchange, vm = self._exchange, self._exchange.vm
        handler = None if self._is_handling else self._handler_of(thrown, usual)
        if handler is None:
            return [usual] if usual else []
        self._is_handling, step = True, exchange.current
        # What the handler reads or lends says nothing of the step that threw.
        exchange.current = Step(step.name, step.at)
        try:
            result = exchange.run(lambda: vm.call_with(handler, Arguments([self._request, thrown])))
        finally:
            self._is_handling, exchange.current = False, step
        found = []
        for _, one in alternatives(result) if result else ():
            response = replies.response_of(exchange, one)
            reply = response.as_sent(vm) if response else one if isinstance(one, Reply) else None
            if reply and not {"500", UNKNOWN_STATUS}.issuperset(statuses_of(reply.status)):
                found.append(reply)
        return found or ([Reply(usual.status)] if usual else [])

    def _handler_of(self, thrown: Value, usual: Reply | None) -> Value | None:
        vm, table = self._exchange.vm, self._table()
        cls = thrown.cls if isinstance(thrown, Obj) else thrown
        line = classes.ancestry(vm, cls) if isinstance(cls, Class) else [thrown]
        names = [one if isinstance(one, Class) else _key_of(one) for one in line]
        # The framework's own handlers come before one for every exception.
        last = ["Exception"] if isinstance(cls, Class) and not usual else []
        statuses = statuses_of(usual.status) if usual and "HTTPException" in names else []
        wanted = (*statuses, *(one for one in names if one != "Exception"), *last)
        return next((table[one] for one in wanted if one and one in table), None)

    def _table(self) -> dict[object, Value]:
        session, vm = self._exchange.session, self._exchange.vm
        table: dict[object, Value] = {}
        for given in map(session.carry, self._app.options.get("exception_handlers", ())):
            for pair in [given] if isinstance(given, Seq) else members.entries(vm, given):
                for _, one in alternatives(pair):
                    if isinstance(one, Seq) and len(one.items) == 2:
                        kind, handler = one.items
                        table[kind if isinstance(kind, Class) else _key_of(kind)] = handler
        return table


def _key_of(kind: Value) -> str | None:
    if isinstance(kind, Const) or (isinstance(kind, Library) and "HTTP_" in kind.path):
        return statuses_of(kind)[0]
    return kind.path.removesuffix("()").rpartition(".")[2] if isinstance(kind, Library) else None
