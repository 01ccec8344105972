"""Tell apart the like-named entities of several services."""


def root_of(path: str, roots: list[str]) -> str | None:
    """Return the innermost of the services' folders that holds a file, unless that is the workspace."""
    return max((root for root in roots if path.startswith(f"{root}/")), key=len, default=None)
