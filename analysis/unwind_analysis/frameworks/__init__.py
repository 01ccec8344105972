"""The framework models. Each sees values, never syntax, and appends records to the shared routing tree.

They are imported a language at a time, since all of them take longer to import than most projects to scan.
"""

from functools import cache
from importlib import import_module

from unwind_analysis.frameworks.framework import Framework

# By language, each module with the names of its models.
_MODULES: dict[str, dict[str, tuple[str, ...]]] = {
    "javascript": {name: (name,) for name in ("express", "fastify", "hono", "koa", "nestjs", "nextjs")},
    "python": {
        "starlette": ("starlette",),
        "fastapi": ("fastapi",),
        "cadwyn": ("cadwyn",),
        "flask": ("flask", "flask-restful", "flask-restx", "quart"),
        "django": ("django", "drf"),
    },
    "ruby": {"rails": ("rails",)},
    "java": {"spring": ("spring",)},
    "go": {
        "net_http": ("net/http",),
        "chi": ("chi",),
        "gin": ("gin",),
        "echo": ("echo",),
        "gorilla": ("gorilla/mux",),
    },
}
LANGUAGE_OF_FRAMEWORK = {
    name: language for language, modules in _MODULES.items() for names in modules.values() for name in names
}


@cache
def frameworks_of(language: str) -> tuple[Framework, ...]:
    found: dict[str, Framework] = {}
    for module in _MODULES[language]:
        values = vars(import_module(f"{__name__}.{module}")).values()
        found |= {one.name: one for one in values if isinstance(one, Framework)}
    return tuple(found[name] for names in _MODULES[language].values() for name in names)


@cache
def framework_named(name: str) -> Framework:
    return next(one for one in frameworks_of(LANGUAGE_OF_FRAMEWORK[name]) if one.name == name)


def all_frameworks() -> list[Framework]:
    return [one for language in _MODULES for one in frameworks_of(language)]
