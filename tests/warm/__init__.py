"""Start a Python program as a fork of a process that has done its imports, which are most of a test's time.

The program is still a process of its own, with the streams, folder and environment of the command that
stands in for it. A test of start-up, of signals or of hash seeds must use the real command.
"""

import atexit
import functools
import subprocess
import sys
import tempfile
from pathlib import Path

_HERE = Path(__file__).parent


@functools.cache
def warm_python(*modules):
    """Return a command that takes a script and its arguments. `a.*` stands for a whole package."""
    folder = tempfile.TemporaryDirectory()
    address = f"{folder.name}/socket"
    command = [sys.executable, "-P", _HERE / "parent.py", address, *modules]
    parent = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    atexit.register(folder.cleanup)
    atexit.register(parent.stdin.close)
    assert parent.stdout.readline() == b"ready\n"
    return sys.executable, "-S", "-I", str(_HERE / "stand_in.py"), address
