"""Find the `UPDATE` statements that give a column one of its states."""

import re
from collections.abc import Iterator

from unwind_analysis import ir
from unwind_analysis.domain.state_changes import Change, Field, States, bare
from unwind_analysis.syntax import Unit

_UPDATE = re.compile(rb"\bUPDATE\s+(?:\w+\.)?\"?(\w+)\"?\s+SET\s((?:(?!\bUPDATE\b)[^;`\"]){0,1000})", re.I)
# Its literal start makes this many times faster to look for.
_HINT = re.compile(rb"update\s+\S+\s+set\s")
_WHERE = re.compile(rb"\bWHERE\b", re.IGNORECASE)
# Past one of these, a test of the column may not be one that the changed row has passed.
_OTHER_ROWS = re.compile(rb"\b(OR|SELECT|CASE|NOT)\b", re.IGNORECASE)
# sqlc, goyesql and aiosql name each query so.
_QUERY_NAME = re.compile(rb"--\s*name:\s*([\w-]+)")


def updates_in_script(path: str, data: bytes, field: Field) -> tuple[Change, ...]:
    """Only a query with a name is the application's. Any other is a migration's, or is run by hand."""
    named = ((one, _QUERY_NAME.findall(data, 0, offset)) for offset, one in _updates(path, data, field))
    return tuple(one._replace(action=names[-1].decode()) for one, names in named if names)


def updates_in_source(unit: Unit, field: Field) -> tuple[Change, ...]:
    if "migrat" in unit.path.lower():
        return ()
    return tuple(
        one._replace(action=next((unit.body_name(key) for key in unit.bodies_at([offset]) if key), None))
        for offset, one in _updates(unit.path, unit.text.data, field)
    )


def _updates(path: str, data: bytes, field: Field) -> Iterator[tuple[int, Change]]:
    name, spellings = re.escape(field.name.encode()), dict(field.spellings)
    for update in _UPDATE.finditer(data) if _HINT.search(data.lower()) else ():
        assignments, *condition = _WHERE.split(update[2], maxsplit=1)
        given = re.search(rb"(?i)(?:^|,)\s*%b\s*=\s*'([^']+)'" % name, assignments)
        if given and (target := spellings.get(bare(given[1].decode(errors="replace")))):
            offset = update.start(2) + given.start(1)
            sources = _sources(b"".join(condition), name, spellings)
            at = ir.Site(path, ir.BY_OFFSET, offset)
            yield offset, Change(sources, target, None, at, (), update[1].decode())


def _sources(condition: bytes, name: bytes, spellings: dict[str, str]) -> States:
    test = re.search(rb"(?i)(?<![\w.])%b\s*(?:=\s*('[^']+')|IN\s*\(([^()]+)\))" % name, condition)
    if test is None or _OTHER_ROWS.search(condition):
        return None
    words = (test[1] or test[2]).decode(errors="replace").split(",")
    states = [spellings.get(bare(word)) for word in words]
    return frozenset(filter(None, states)) if all(states) else None
