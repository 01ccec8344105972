"""Put tests together, as nodes and as text."""

from collections.abc import Sequence

from unwind_analysis import ir


def negation(test: ir.Node) -> ir.Node:
    return ir.Operator("not", (test,))


def all_of(tests: Sequence[str]) -> str | None:
    distinct = dict.fromkeys(tests)
    return (
        " and ".join(f"({one})" if len(distinct) > 1 and " or " in one else one for one in distinct) or None
    )
