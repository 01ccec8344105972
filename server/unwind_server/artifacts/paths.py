"""The allow-list: which paths below `docs/unwind/` are artifacts, and how large each may be."""

import re

MAX_FILE_BYTES = 20_000_000
MAX_SPEC_BYTES = 100_000_000
# Of all the contents of one push, before any encoding.
MAX_PUSH_BYTES = 250_000_000
MAX_PUSH_FILES = 20_000

_LONGEST_PATH = 400
_LONGEST_NAME = 255
_DEEPEST = 16

_SLICE = r"slices/[a-z0-9][a-z0-9_-]{0,62}"
_SPEC = re.compile(rf"spec\.(json|ya?ml)|{_SLICE}/spec\.fragment\.json")
_ALLOWED = re.compile(
    "|".join(
        (
            r"spec\.(json|ya?ml)",
            r"baseline\.json",
            r"layers/.+\.md",
            r"gaps/register\.json",
            r"interviews/briefs/.+\.(md|json)",
            r"interviews/responses/.+\.(md|json|ya?ml|txt|csv|vtt)",
            rf"{_SLICE}/[^/]+\.json",
            rf"{_SLICE}/docs/.+\.md",
            r"scenarios/.+\.(ya?ml|json|md)",
            r"evidence/[^/]+\.json",
            r"report/[^/]+\.md",
        )
    )
)
# What is hidden, or cannot be a name on Windows, or is another name for `.git` there.
_UNSAFE_NAME = re.compile(
    r'^[. ]|[. ]$|^$|[\\:*?"<>|]|^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)|^git~\d', re.IGNORECASE
)
# No folder may have a name that a file could have, so two artifacts never stand in each other's way.
_FILE_NAME = re.compile(r"\.(md|json|ya?ml|txt|csv|vtt)$", re.IGNORECASE)


def is_artifact(path: str) -> bool:
    """Such a path is relative, stays within its folder, and can be written on every system."""
    names = path.split("/")
    return (
        len(path) <= _LONGEST_PATH
        and len(names) <= _DEEPEST
        and path.isprintable()
        and bool(_ALLOWED.fullmatch(path))
        and not any(_UNSAFE_NAME.search(one) or len(one.encode()) > _LONGEST_NAME for one in names)
        and not any(map(_FILE_NAME.search, names[:-1]))
    )


def is_spec(path: str) -> bool:
    """Say whether it is the saved Spec or a slice's fragment of it."""
    return bool(_SPEC.fullmatch(path))


def size_limit(path: str) -> int:
    return MAX_SPEC_BYTES if is_spec(path) else MAX_FILE_BYTES
