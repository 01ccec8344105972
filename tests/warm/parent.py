"""Import some modules, then fork for each script that is asked for. It ends when its stdin closes."""

import contextlib
import gc
import importlib
import json
import os
import pkgutil
import runpy
import select
import signal
import socket
import sys
import threading


def import_all(names):
    for name in names:
        module = importlib.import_module(name.removesuffix(".*"))
        for inner in pkgutil.walk_packages(module.__path__, name[:-1]) if name.endswith(".*") else ():
            importlib.import_module(inner.name)


def next_connection(listener):
    """Return in a new process for each connection."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        if os.fork() == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            listener.close()
            return connection
        connection.close()
    os._exit(0)


def watch(child, connection):
    """Pass the child's status on, and end it if its stand-in goes."""

    def end_with_stand_in():
        connection.recv(1)
        with contextlib.suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)

    threading.Thread(target=end_with_stand_in, daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        connection.send(bytes([status % 256]))
    finally:
        os._exit(0)


def run_script():
    """Taking the interpreter apart would take longer than most scripts do."""
    sys.path.insert(0, os.path.dirname(sys.argv[0]))
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as end:
        if not isinstance(end.code, int):
            raise
        sys.stdout.flush()
        os._exit(end.code)


def main(address, *names):
    import_all(names)
    gc.freeze()
    listener = socket.create_server(address, family=socket.AF_UNIX)
    print("ready", flush=True)
    connection = next_connection(listener)
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    with connection.makefile() as request:
        sys.argv, folder, environment = json.loads(request.readline())
    child = os.fork()
    for number, stream in enumerate(streams):
        if not child:
            os.dup2(stream, number)
        os.close(stream)
    if child:
        watch(child, connection)
    connection.close()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    run_script()


main(*sys.argv[1:])
