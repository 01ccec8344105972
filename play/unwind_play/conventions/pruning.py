"""Leave out the names, and the reads, that nothing in a program uses."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass, replace

from unwind_play import programs
from unwind_play.programs import Count, Create, Delete, Find, FindAll, If, Let, Local, Statement, Update


def pruned(statements: Sequence[Statement]) -> tuple[Statement, ...]:
    kept: list[Statement] = []
    used: set[Local] = set()
    for one in reversed(statements):
        if isinstance(one, If):
            one = replace(one, then=pruned(one.then), otherwise=pruned(one.otherwise))
        elif isinstance(one, Find | FindAll | Count) and one.result not in used:
            continue
        elif isinstance(one, Create | Update | Delete | Let) and one.result not in used:
            if isinstance(one, Let) and not isinstance(one.value, programs.Invoke):
                continue
            one = replace(one, result=None)
        used.update(_locals_in(one))
        kept.append(one)
    return tuple(reversed(kept))


def _locals_in(part: object) -> Iterator[Local]:
    if isinstance(part, Local):
        yield part
    elif isinstance(part, tuple):
        for one in part:
            yield from _locals_in(one)
    elif is_dataclass(part) and type(part).__module__ == programs.__name__:
        yield from _locals_in(tuple(getattr(part, one.name) for one in fields(part)))
