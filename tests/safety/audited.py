"""Run `unwind`, and log what Python's audit hooks see. The first argument names the log."""

import json
import os
import sys

_OF_FILES = {"open", "os.listdir", "os.scandir", "os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.chmod"}
_OF_PROGRAMS = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork"}
_OF_NETWORKS = {"socket.connect", "socket.bind", "socket.sendto", "socket.getaddrinfo"}
_READING = {"open", "os.listdir", "os.scandir"}


def entry(event, arguments):
    if event in _OF_FILES and isinstance(arguments[0], str | bytes | os.PathLike):
        if event in ("os.remove", "os.rmdir") and arguments[-1] not in (None, -1):
            # The name is relative to an open folder, and the removal of that folder is logged.
            return None
        writes = event not in _READING or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        return "write" if writes else "read", os.path.realpath(os.fsdecode(arguments[0]))
    if event in _OF_PROGRAMS:
        return "start", str(arguments[0])
    if event in _OF_NETWORKS:
        return "connect", repr(arguments)
    if event == "exec":
        return "run", arguments[0].co_filename
    return None


def audit(event, arguments):
    if found := entry(event, arguments):
        os.write(LOG, f"{json.dumps(found)}\n".encode())


LOG = os.open(sys.argv.pop(1), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
sys.addaudithook(audit)

from unwind_server.cli import main  # noqa: E402

main()
