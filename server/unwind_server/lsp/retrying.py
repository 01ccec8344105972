"""A save, an opened file or a change on disk can replace the snapshot under a request. It starts again."""

import asyncio
import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Handler = TypeVar("Handler", bound=Callable[..., Any])

# A long request that typing keeps overtaking waits longer each time, so that it does not slow the typing.
_PAUSE_STEP_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 1


class ReplacedError(Exception):
    """The snapshot that a question is about is no longer the latest."""


def retrying(handler: Handler) -> Handler:
    @wraps(handler)
    async def answer(*arguments: Any, **named: Any) -> Any:
        tries = 0
        while True:
            try:
                return await handler(*arguments, **named)
            except ReplacedError:
                await asyncio.sleep(min(tries * _PAUSE_STEP_SECONDS, _LONGEST_PAUSE_SECONDS))
                tries += 1

    return cast(Handler, answer) if inspect.iscoroutinefunction(handler) else handler
