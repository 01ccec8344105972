"""The ways in which a file is damaged."""

import re
from collections.abc import Callable
from random import Random

_TOKEN = re.compile(r"\w+|\S")
_MOST_DELETIONS = 6

# The damaged text, and an offset in it at which something is missing.
Damaged = tuple[str, int]


def truncate(text: str, dice: Random) -> Damaged:
    end = dice.randint(len(text) // 4, len(text))
    return text[:end], end


def delete_tokens(text: str, dice: Random) -> Damaged:
    """Runs of tokens go too, since what is left of a call without an argument still parses."""
    start = 0
    for _ in range(dice.randint(1, _MOST_DELETIONS)):
        if tokens := list(_TOKEN.finditer(text)):
            first = dice.randrange(len(tokens))
            run = tokens[first : first + dice.choice((1, 1, 1, 2, 3))]
            start = run[0].start()
            text = text[:start] + text[run[-1].end() :]
    return text, start


DAMAGES: tuple[Callable[[str, Random], Damaged], ...] = (truncate, delete_tokens)
