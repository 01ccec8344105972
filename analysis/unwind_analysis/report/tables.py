"""Markdown tables and lists of a bounded length."""

from collections.abc import Iterable, Sequence

from unwind_analysis.markdown import cell, escape

MOST_ROWS = 100
_MOST_NAMED = 8


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], most: int = MOST_ROWS) -> str:
    """Cells are Markdown already. A column with nothing in it is left out, and so is a table with no rows."""
    every = [["" if one is None else str(one) for one in row] for row in rows]
    columns = [n for n in range(len(headings)) if any(row[n] for row in every[:most])]
    lines = [headings, ["---"] * len(headings), *every[:most]] if every else []
    text = "\n".join(f"| {' | '.join(line[n] for n in columns)} |" for line in lines)
    return text + f"\n\nAnd {len(every) - most} more." * (len(every) > most)


def sentence(text: str) -> str:
    """Make a cell of one of our own sentences, in which backticks enclose the project's text."""
    return "".join((cell if position % 2 else escape)(part) for position, part in enumerate(text.split("`")))


def named(names: Iterable[str]) -> str:
    return listed(map(cell, names))


def listed(items: Iterable[str]) -> str:
    """Items are Markdown already."""
    distinct = list(dict.fromkeys(items))
    rest = len(distinct) - _MOST_NAMED
    return ", ".join(distinct[:_MOST_NAMED]) + f" and {rest} more" * (rest > 0)


def section(title: str, *blocks: str, level: int = 2) -> list[str]:
    """Without blocks there is no heading either."""
    return [f"{'#' * level} {title}", *blocks] if any(blocks) else []
