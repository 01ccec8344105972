"""Start the thread that analyses."""

import threading
from collections.abc import Callable

from unwind_server.stack import on_large_stack

# Deeply nested code needs more stack than some platforms give a thread.
_STACK_BYTES = 256 * 1024 * 1024


def start_deep_thread(run: Callable[[], None], name: str) -> None:
    """It does not keep the process alive."""
    previous = threading.stack_size(_STACK_BYTES)
    threading.Thread(target=on_large_stack, args=(run,), name=name, daemon=True).start()
    threading.stack_size(previous)
