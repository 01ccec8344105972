"""Transactions, which every library has in the same forms: around a callback, or up to a commit."""

import re

from unwind_analysis.detail.chains import arguments_of, chain_of, receiver_of
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.javascript.reading import library_of, options_of
from unwind_analysis.effects.values import typical
from unwind_analysis.evaluate.values import Arguments, Bound, Closure, Library, Origin, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes.steps import Step

_AROUND = ("transaction", "$transaction", "withTransaction", "transactional", "begin", "tx")
_OPENS = ("transaction", "startTransaction", "beginTransaction")
_COMMITS = ("commit", "commitTransaction")
_DATABASES = re.compile(
    r"drizzle-orm|typeorm|sequelize|knex|objection|mongo|postgres|pg\b|mysql|mariadb|@libsql|slonik"
    r"|@mikro-orm|kysely|@planetscale|@neondatabase|@vercel/postgres"
)
_SQLITE = "better-sqlite3"
_SQLITE_TRANSACTION = f"{_SQLITE}().transaction()"


class Transactions(Effect):
    name = "javascript-transactions"
    title = "Transactions in JavaScript"
    covers = "A callback's, Prisma's list of queries, and those from a start to its `commit`"
    omits = "`@Transactional`, and a commit in another function than its start"

    def perform(self, call: Call) -> Value | None:
        if call.path == _SQLITE_TRANSACTION and (given := arguments_of(call.callee)):
            return self._around(call, given.at(0), call.arguments)
        if call.is_own or call.name not in (*_AROUND, *_OPENS, *_COMMITS, "execute"):
            return None
        if call.name in _COMMITS:
            return call.proceed() if call.tracer.close("transaction") else None
        path = library_of(self.session, call.callee)
        functions = (one for one in call.arguments.positional if isinstance(one, Closure | Bound))
        callback = next(functions, None)
        if callback and path.startswith(_SQLITE) and call.name == "transaction":
            # It only makes a function, which runs in a transaction when it is called.
            return Library(_SQLITE_TRANSACTION, origin=Origin(call.callee, None, call.arguments))
        if callback and call.name == "execute":
            is_kyselys = any("transaction" in chain_of(one).names for one in options_of(call.callee))
            return self._around(call, callback, Arguments([unknown()])) if is_kyselys else None
        is_known = _DATABASES.match(path) is not None or "prisma" in path.lower()
        # Tracing libraries have transactions too.
        is_likely = is_known or (not path and "ransaction" in call.name)
        if callback and call.name in _AROUND and is_likely:
            return self._around(call, callback, Arguments([self._handle(call, path)]))
        if call.name == "$transaction":
            return self._gather(call)
        if call.name == "transaction" and path.startswith("kysely"):
            return None
        if call.name in _OPENS and is_likely and (is_known or call.name != "transaction"):
            call.stands_for(call.tracer.open(Step("transaction")))
            return call.proceed()
        return None

    def _handle(self, call: Call, path: str) -> Value:
        """Return what the callback is given. Most libraries give it the like of their client."""
        if path.startswith("typeorm"):
            return Library("typeorm.EntityManager()")
        if path.startswith(("sequelize", "mongo")):
            return Library(f"{path}()")
        return call.receiver or receiver_of(call.callee)[0] or unknown()

    def _around(self, call: Call, callback: Value, arguments: Arguments) -> Value:
        step = call.tracer.add(Step("transaction"))
        with call.tracer.inside(step):
            result = self.vm.call_with(callback, arguments)
        call.stands_for(step)
        return result

    def _gather(self, call: Call) -> Value:
        """Prisma's queries wait until they are given to the transaction."""
        tracer = call.tracer
        items = [one for _, one in flattened(call.arguments.at(0))]
        behind = (tracer.step_behind(typical(one)) for one in items)
        places = {one.at for one in behind if one}
        held: list[Step] = []
        # The list may have been made by a caller.
        for steps in (*(one.steps for one in tracer.around), tracer.current):
            ended = [one for one in steps if one not in tracer.around and one.kind != "transaction"]
            held += [one for one in ended if any(inner.at in places for inner in one.walk())]
            steps[:] = [one for one in steps if one not in held]
        call.stands_for(tracer.add(Step("transaction", steps=held)))
        return call.proceed()
