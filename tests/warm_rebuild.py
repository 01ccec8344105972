"""The FastAPI kit's commands, run as forks of a process that has imported the libraries."""

import os
import runpy
import sys

_LIBRARIES = ("fastapi", "sqlalchemy.orm", "sqlalchemy.dialects.postgresql", "sqlalchemy.dialects.sqlite")
_TOOLS = ("uvicorn", "uvicorn.protocols.http.auto", "anyio._backends._asyncio", "alembic.config")


def warm_module():
    """Return a command that stands for `python -m`."""
    from tests.warm import warm_python

    return [*warm_python(*_LIBRARIES, *_TOOLS), __file__]


def warm_commands():
    python = warm_module()
    return {"migrate": [*python, "alembic", "upgrade", "head"], "start": [*python, "app"]}


if __name__ == "__main__":
    # As `python -m` does.
    sys.path[0], sys.argv = os.getcwd(), sys.argv[1:]
    runpy.run_module(sys.argv[0], run_name="__main__")
    sys.exit(0)
