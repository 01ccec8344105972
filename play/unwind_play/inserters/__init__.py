"""Each framework's way to write a new handler. An inserter gives no edits where it finds no safe place.

An edit of a file that is not there creates it.
"""

from collections.abc import Callable

from unwind_analysis.text import Edit
from unwind_play.inserters import (
    django,
    express,
    fastify,
    flask,
    go,
    hono,
    koa,
    nestjs,
    nextjs,
    rails,
    spring,
    starlette,
)
from unwind_play.inserters.spots import Wanted

INSERTERS: dict[str, Callable[[Wanted], list[Edit]]] = {
    "cadwyn": starlette.insert,
    "chi": go.insert,
    "django": django.insert,
    "drf": django.insert,
    "echo": go.insert,
    "express": express.insert,
    "fastapi": starlette.insert,
    "fastify": fastify.insert,
    "flask": flask.insert,
    "flask-restful": flask.insert,
    "flask-restx": flask.insert,
    "gin": go.insert,
    "gorilla/mux": go.insert,
    "hono": hono.insert,
    "koa": koa.insert,
    "nestjs": nestjs.insert,
    "net/http": go.insert,
    "nextjs": nextjs.insert,
    "quart": flask.insert,
    "rails": rails.insert,
    "spring": spring.insert,
    "starlette": starlette.insert,
}
