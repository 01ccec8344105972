"""Run a command of the CLI in a fork of this process, under a cap on memory and on CPU time."""

import faulthandler
import os
import resource
import signal
import sys
import tempfile
import traceback
from typing import NamedTuple

from unwind_analysis.evaluate.machine import Machine
from unwind_server.cli import main

CPU_SECONDS = 14
# Address space, which counts the libraries and the analysis thread's stack too.
MEMORY_BYTES = 2 * 1024**3


class Outcome(NamedTuple):
    status: int
    output: str
    notes: str
    seconds: float
    megabytes: int


def run_capped(*arguments: str) -> Outcome:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as notes:
        sys.stdout.flush()
        if not (child := os.fork()):
            os.dup2(output.fileno(), 1)
            os.dup2(notes.fileno(), 2)
            os._exit(_run(arguments))
        _, status, used = os.wait4(child, 0)
        output.seek(0)
        notes.seek(0)
        seconds, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss // 1024
        return Outcome(os.waitstatus_to_exitcode(status), output.read(), notes.read(), seconds, megabytes)


def _run(arguments: tuple[str, ...]) -> int:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS + 1))
    faulthandler.enable()
    faulthandler.register(signal.SIGXCPU, chain=True)
    Machine.strict, sys.argv = True, ["unwind", *arguments]
    try:
        main()
    except SystemExit as leaving:
        return int(leaving.code or 0)
    except BaseException:
        traceback.print_exc(limit=-12)
        return 1
    finally:
        sys.stdout.flush()
    return 0
