"""An artifact's bytes as text, read as the rest of Unwind reads them."""

from unwind_analysis.workspace.reading import decode


def text_of(content: bytes) -> str | None:
    """Return None for what is not text. A stray NUL could hide a secret in another encoding."""
    decoded = decode(content).text
    return None if decoded is None or b"\0" in decoded.data else decoded.data.decode(errors="replace")
