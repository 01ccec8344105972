"""Each framework's way to write a new handler. An inserter gives no edits where it finds no safe place."""

from collections.abc import Callable

from unwind_analysis.text import Edit
from unwind_play.inserters import (
    django,
    express,
    fastify,
    flask,
    hono,
    koa,
    nestjs,
    nextjs,
    spring,
    starlette,
)
from unwind_play.inserters.spots import Wanted

INSERTERS: dict[str, Callable[[Wanted], list[Edit]]] = {
    "cadwyn": starlette.insert,
    "django": django.insert,
    "drf": django.insert,
    "express": express.insert,
    "fastapi": starlette.insert,
    "fastify": fastify.insert,
    "flask": flask.insert,
    "flask-restful": flask.insert,
    "flask-restx": flask.insert,
    "hono": hono.insert,
    "koa": koa.insert,
    "nestjs": nestjs.insert,
    "nextjs": nextjs.insert,
    "quart": flask.insert,
    "spring": spring.insert,
    "starlette": starlette.insert,
}
