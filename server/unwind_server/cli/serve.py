"""`unwind serve`."""

import os
from importlib.util import find_spec
from pathlib import Path

from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note

NO_EXTRA = "the server needs {}: install Unwind with its extra `server`, as in `pipx install '.[server]'`"


def run_serve(data: Path, host: str, port: int, allowed_hosts: list[str], *, reindexes: bool) -> None:
    if missing := [one for one in ("dulwich", "fastapi", "uvicorn") if find_spec(one) is None]:
        raise UsageError(NO_EXTRA.format(" and ".join(missing)))
    from unwind_server.hub.accounts.bootstrap import VARIABLE
    from unwind_server.hub.errors import StartError
    from unwind_server.hub.serving import serve

    token = os.environ.pop(VARIABLE, "").strip() or None
    try:
        serve(
            data, host, port, allowed_hosts=allowed_hosts, admin_token=token, reindexes=reindexes, tell=note
        )
    except StartError as error:
        raise UsageError(str(error)) from error
