"""Leave out the names, and the reads, that nothing in a program uses."""

from collections.abc import Sequence
from dataclasses import replace

from unwind_play import programs
from unwind_play.formulas import Change, parts_of
from unwind_play.programs import Count, Create, Delete, Find, FindAll, If, Let, Local, Statement, Update


def pruned(statements: Sequence[Statement]) -> tuple[Statement, ...]:
    kept: list[Statement] = []
    used: set[Local] = set()
    for one in reversed(statements):
        if isinstance(one, If):
            one = replace(one, then=pruned(one.then), otherwise=pruned(one.otherwise))
        elif isinstance(one, Find | FindAll | Count) and one.result not in used:
            continue
        elif isinstance(one, Create | Update | Change | Delete | Let) and one.result not in used:
            if isinstance(one, Let) and not isinstance(one.value, programs.Invoke):
                continue
            one = replace(one, result=None)
        used.update(part for part in parts_of(one) if isinstance(part, Local))
        kept.append(one)
    return tuple(reversed(kept))
