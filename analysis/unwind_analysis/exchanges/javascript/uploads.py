"""File uploads: the fields that multer and its kin are told to take."""

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of, number_of, option_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.evaluate.values import Const, Library, Value, text_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import MULTIPART
from unwind_analysis.shapes.evidence import Evidence


class Multer(Model):
    name = "multer"
    title = "multer, @koa/multer, fastify-multer and express-fileupload"
    covers = "`single`, `array`, `fields`, `any` and `none`; the fields that are read from `req.files`"
    omits = "Limits on size and type; busboy and formidable, whose fields come as events"
    packages = ("multer", "@koa/multer", "koa-multer", "fastify-multer")

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        links = chain_of(value).links
        name, given, at = links[-1] if links else ("", None, None)
        if given is None or name not in ("single", "array", "fields", "any", "none"):
            return False
        exchange.declare("body", (), {}, Evidence("usage", self.name, at), media_type=MULTIPART)
        if name in ("single", "array"):
            self._declare(exchange, given.at(0), Const(1) if name == "single" else given.get(1), at)
        for field in self.vm.items(given.at(0)) if name == "fields" else ():
            self._declare(exchange, self.vm.member(field, "name"), option_of(self.vm, field, "maxCount"), at)
        return True

    def _declare(self, exchange: Exchange, field: Value, most: Value | None, at: ir.Site | None) -> None:
        count = number_of(most)
        schema = schemas.array_of(schemas.BINARY) | ({"maxItems": int(count)} if count else {})
        if name := text_of(field):
            evidence = Evidence("framework", self.name, at)
            schema = schemas.BINARY if count == 1 else schema
            exchange.declare("body", (name,), schema, evidence, media_type=MULTIPART)
