"""The framework models. Each sees values, never syntax, and appends records to the shared routing tree."""

from unwind_analysis.frameworks.cadwyn import CADWYN
from unwind_analysis.frameworks.chi import CHI
from unwind_analysis.frameworks.django import DJANGO, DRF
from unwind_analysis.frameworks.echo import ECHO
from unwind_analysis.frameworks.express import EXPRESS
from unwind_analysis.frameworks.fastapi import FASTAPI
from unwind_analysis.frameworks.fastify import FASTIFY
from unwind_analysis.frameworks.flask import FLASK, FLASK_RESTFUL, FLASK_RESTX, QUART
from unwind_analysis.frameworks.gin import GIN
from unwind_analysis.frameworks.gorilla import GORILLA
from unwind_analysis.frameworks.hono import HONO
from unwind_analysis.frameworks.koa import KOA
from unwind_analysis.frameworks.nestjs import NESTJS
from unwind_analysis.frameworks.net_http import NET_HTTP
from unwind_analysis.frameworks.nextjs import NEXTJS
from unwind_analysis.frameworks.rails import RAILS
from unwind_analysis.frameworks.spring import SPRING
from unwind_analysis.frameworks.starlette import STARLETTE

FRAMEWORKS = (
    EXPRESS,
    FASTIFY,
    HONO,
    KOA,
    NESTJS,
    NEXTJS,
    STARLETTE,
    FASTAPI,
    CADWYN,
    FLASK,
    FLASK_RESTFUL,
    FLASK_RESTX,
    QUART,
    DJANGO,
    DRF,
    RAILS,
    SPRING,
    NET_HTTP,
    CHI,
    GIN,
    ECHO,
    GORILLA,
)
