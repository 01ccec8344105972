"""Defaults from a committed template such as `.env.example`, for the settings that leave a path unresolved.

`.env` itself is never read: it holds secrets, and differs from one machine to the next.
"""

import posixpath
import re
from collections.abc import Iterator

from unwind_analysis.boot.reads import Reads
from unwind_analysis.evaluate.values import Const, Unknown, Value
from unwind_analysis.languages.filesystem import ancestors
from unwind_analysis.routing.linker import Loose
from unwind_analysis.workspace.files import ENVIRONMENT_TEMPLATES

_LACKS_DEFAULT = re.compile(r"`(\w+)` has no default$")
# Only a value that could be part of a path counts, so a placeholder such as `<prefix>` does not.
_ASSIGNMENT = re.compile(
    r"""^(?:export +)?(\w+) *= *(["']?)([\w/.~-]*)\2[ \t]*(?:(?<=\s)#.*)?\r?$""", re.MULTILINE
)


def example_defaults(reads: Reads, loose: list[Loose]) -> dict[str, str]:
    defaults: dict[str, str] = {}
    for one in loose:
        if lacking := _LACKS_DEFAULT.search(one.reason):
            found = (
                value
                for name, value in _assignments(reads, one.place.call.path)
                if name == lacking[1].upper()
            )
            if (value := next(found, None)) is not None:
                defaults.setdefault(lacking[1], value)
    return defaults


def with_example(defaults: dict[str, str], value: Value) -> Value:
    name = None
    if isinstance(value, Const) and value.value is None:
        name = value.assumed
    elif type(value) is Unknown and value.text is None and (lacking := _LACKS_DEFAULT.search(value.reason)):
        name = lacking[1]
    return Const(defaults[name], assumed=name) if name and name in defaults else value


def _assignments(reads: Reads, path: str) -> Iterator[tuple[str, str]]:
    """Yield those of the templates in the folders above a file, the nearest first."""
    templates = reads.named_anywhere(*ENVIRONMENT_TEMPLATES)
    for folder in sorted({"", *ancestors(path)}, key=len, reverse=True):
        for template in (one for one in templates if posixpath.dirname(one) == folder):
            text = (reads.data(template) or b"").decode(errors="replace")
            yield from ((match[1].upper(), match[3]) for match in _ASSIGNMENT.finditer(text))
