"""Middleware that is given a validator for each part of the request, and refuses what does not pass."""

import re

from unwind_analysis.detail.chains import arguments_of, chain_of, number_of, option_of, site_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate.values import Library, Obj, Value
from unwind_analysis.shapes.contract import Location
from unwind_analysis.validators.javascript.joi import Joi
from unwind_analysis.validators.javascript.zod import Zod

_LOCATIONS: dict[str, Location] = {
    "body": "body",
    "query": "query",
    "params": "path",
    "headers": "header",
    "cookies": "cookie",
    "signedCookies": "cookie",
}
_MIDDLEWARE = re.compile(
    r"(celebrate\.(celebrate|celebrator\(\)(\(\))?)|(express-validation|express-zod-safe)(\.validate)?|"
    r"express-joi-validation\.createValidator\(\)\.\w+|zod-express-middleware\.(validate|process)Request\w*|"
    r"express-json-validator-middleware\.Validator\(\)\.validate)\(\)"
)
_TAKES_JOI = re.compile(r"celebrate|express-(joi-)?validation")
_REFUSAL = 400


class ValidatingMiddleware(Model):
    name = "validating-middleware"
    title = "Validating middleware"
    covers = (
        "celebrate, express-validation, express-joi-validation, zod-express-middleware, express-zod-safe "
        "and express-json-validator-middleware"
    )
    omits = "The body of a refusal, and an error handler that gives it another status"
    packages = ("celebrate", "express-validation", "express-j", "zod-express-middleware", "express-zod-safe")

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        given = arguments_of(value)
        if given is None or not _MIDDLEWARE.fullmatch(value.path):
            return value.path == "celebrate.errors()"
        reader = self.session.model(Joi if _TAKES_JOI.match(value.path) else Zod)
        for name, schema in self._parts(exchange, value, given.at(0)).items():
            rule = reader.rule(schema, "input")
            if type(schema) is Obj and not rule.core:
                rule = reader.object(schema, reader.step_for(schema, "input"))
            reader.enforce(rule, exchange.input(_LOCATIONS[name]), reader.place(schema) or site_of(value))
        status = number_of(option_of(self.vm, given.get(1), "statusCode"))
        exchange.respond(Reply(int(status or _REFUSAL), at=site_of(value)))
        return True

    def _parts(self, exchange: Exchange, middleware: Library, given: Value) -> dict[str, Value]:
        function = "".join(chain_of(middleware).names[-1:]).lower()
        if only := next((name for name in _LOCATIONS if function.endswith(name)), None):
            return {only: given}
        if not isinstance(given, Obj):
            exchange.notes.partial.update(_LOCATIONS.values())
            return {}
        # A key such as `Segments.BODY` goes by its path.
        names = {
            key[1].rpartition(".")[2].lower() if isinstance(key, tuple) else key: key for key in given.slots
        }
        return {
            name: one for name in _LOCATIONS if name in names and (one := self.vm.read(given, names[name]))
        }
