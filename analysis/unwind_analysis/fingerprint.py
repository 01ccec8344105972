"""Tell one state of the sources from another without analysing them."""

import hashlib

from unwind_analysis.workspace import Workspace

_LENGTH = 16


def source_fingerprint(workspace: Workspace, *more: str) -> str:
    """It covers each file that could be read, and is the same in any checkout, whatever its line ends."""
    digest = hashlib.sha256(repr((more, sorted(workspace.listing_problems.items()))).encode(errors="replace"))
    for path in workspace.paths:
        text, problem = workspace.content(path)
        data = text.data.replace(b"\r\n", b"\n") if text else b""
        digest.update(repr((path, problem, len(data))).encode(errors="replace"))
        digest.update(data)
    return digest.hexdigest()[:_LENGTH]
