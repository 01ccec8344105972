"""Why a hole is not filled by convention."""

_MOST_QUOTED = 60


class NoConventionError(Exception):
    """`reason` completes "The hole was not filled: "."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def quoted(text: str | None) -> str:
    """Show a part of the Spec within one line."""
    line = "".join(one if one.isprintable() else " " for one in text or "?")
    return f"`{line if len(line) <= _MOST_QUOTED else line[:_MOST_QUOTED] + '…'}`"
