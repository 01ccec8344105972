"""The process in which an editor's proofs run, so that one can be killed at any moment.

It says `READY` or why it cannot prove. To each Spec it then answers with the outcomes, and `READY` again. It
lies outside `lsp`, which would take as long again to import.
"""

import os
import pickle
import struct
import sys
import threading
import traceback
from queue import SimpleQueue
from typing import IO, Any, NamedTuple

HEADER = struct.Struct("!I")
READY = "ready"

# The editor and the analysis come first.
_NICENESS = 5


class Failure(NamedTuple):
    reason: str
    lacks_z3: bool = False


def framed(message: object) -> bytes:
    body = pickle.dumps(message)
    return HEADER.pack(len(body)) + body


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    # Z3 prints its warnings.
    os.dup2(2, 1)
    jobs: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, jobs), daemon=True).start()
    if sys.platform != "win32":
        os.nice(_NICENESS)

    def say(message: object) -> None:
        answers.write(framed(message))
        answers.flush()

    try:
        _serve(jobs, say)
    except BrokenPipeError:
        pass
    except Exception as error:
        lacks_z3 = isinstance(error, ModuleNotFoundError) and error.name == "z3"
        if not lacks_z3:
            traceback.print_exc()
        say(Failure(f"{type(error).__name__}: {error}", lacks_z3))
    finally:
        os._exit(1)


def _serve(jobs: SimpleQueue[bytes], say: Any) -> None:
    from unwind_analysis.contracts.proving import prove
    from unwind_analysis.contracts.reading import read_contracts
    from unwind_analysis.saved.completing import complete
    from unwind_model.spec import Spec

    while True:
        say(READY)
        data, bounds = pickle.loads(jobs.get())
        for outcome in prove(read_contracts(Spec.model_validate(complete(data))), bounds):
            say(outcome)


def _listen(stream: IO[bytes], jobs: SimpleQueue[bytes]) -> None:
    """The pipe closes however the server ends, and Z3 lets this thread run."""
    while len(header := stream.read(HEADER.size)) == HEADER.size:
        jobs.put(stream.read(*HEADER.unpack(header)))
    os._exit(0)
