"""Time a command, and find the most memory that it holds with its children. It needs Linux."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_SECONDS_BETWEEN_SAMPLES = 0.25


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(*command: str | Path, environment: Mapping[str, str] | None = None) -> Cost:
    """The memory is the largest process's peak, or the largest sampled sum of all if that is more."""
    with tempfile.TemporaryFile() as errors:
        started, sums, has_ended = time.perf_counter(), [0], threading.Event()
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors, env=environment
        )

        def sample() -> None:
            while not has_ended.wait(_SECONDS_BETWEEN_SAMPLES):
                if len(family := list(_family(process.pid))) > 1:
                    # In proportion, so that what forks share counts once.
                    sums.append(sum(kilobytes(one, "smaps_rollup", "Pss:") for one in family))

        threading.Thread(target=sample).start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            has_ended.set()
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise SystemExit(f"{command[0]} failed:\n{errors.read().decode(errors='replace')}")
    return Cost(seconds, max(usage.ru_maxrss, *sums) / 1024)


def kilobytes(process: int, file: str, label: str) -> int:
    with suppress(OSError):
        for line in Path(f"/proc/{process}/{file}").read_text().splitlines():
            if line.startswith(label):
                return int(line.split()[1])
    return 0


def _family(process: int) -> Iterator[int]:
    yield process
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(file.read_text().rpartition(")")[2].split()[1]) == process:
                yield from _family(int(file.parent.name))
