"""Start ihatemoney, and run Unwind."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def unwind(*arguments: str | Path) -> str:
    command = [Path(sys.executable).with_name("unwind"), *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        sys.exit(f"{done.stdout}{done.stderr}")
    return done.stdout


@contextmanager
def serving(python: str, root: Path, *options: str) -> Iterator[str]:
    """Yield the address of a server with a new database."""
    script = Path(__file__).with_name("serving.py")
    with tempfile.TemporaryDirectory() as scratch:
        command: list[str | Path] = [python, "-B", "-W", "ignore", script, root.parent, Path(scratch, "db")]
        with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as process:
            try:
                if not (process.stdout and (port := process.stdout.readline().strip())):
                    sys.exit("ihatemoney did not start")
                yield f"http://127.0.0.1:{port}"
            finally:
                process.terminate()
