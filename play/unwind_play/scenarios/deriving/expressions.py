"""Make a text that a regular expression matches."""

import re
import string
import warnings
from collections.abc import Iterable
from functools import lru_cache
from importlib import import_module
from random import Random
from typing import Any

_ALPHABETS = (string.ascii_lowercase, string.ascii_uppercase, string.digits, string.punctuation + " ")
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_PROPERTIES = {r"\p{L}": r"\w", r"\p{Lu}": "[A-Z]", r"\p{Ll}": "[a-z]", r"\p{N}": r"\d"}
_LONGEST = 300
# Matching may take a time that doubles with each character.
_LONGEST_CHECKED = 40


def is_match(pattern: str, text: str) -> bool:
    """A pattern that Python cannot read rules nothing out."""
    compiled = _compiled(pattern)
    return compiled is None or bool(compiled.search(text))


def text_matching(pattern: str, shortest: int, longest: int, chance: Random) -> str | None:
    compiled = _compiled(pattern)
    if compiled is None:
        return None
    with warnings.catch_warnings(action="ignore"):
        # The standard library has no public parser of expressions.
        tree = import_module("re._parser").parse(compiled.pattern)
    for repeats in (6, 3, 1, shortest, shortest - 1, 0):
        try:
            text = _text(tree, max(repeats, 0), chance)
        except OverflowError:
            continue
        if shortest <= len(text) <= longest and (len(text) > _LONGEST_CHECKED or compiled.search(text)):
            return text
    return None


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> re.Pattern[str] | None:
    spelled = re.sub(r"\(\?<(?=\w)", "(?P<", pattern).replace(r"\z", r"\Z")
    for name, meaning in _PROPERTIES.items():
        spelled = spelled.replace(name, meaning)
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(spelled)
    except (re.error, OverflowError, RecursionError):
        return None


def _text(nodes: Iterable[tuple[Any, Any]], repeats: int, chance: Random) -> str:
    text = ""
    for code, operand in nodes:
        if code.name == "LITERAL":
            text += chr(operand)
        elif code.name in ("IN", "ANY", "NOT_LITERAL"):
            text += _character(operand if code.name == "IN" else [(code, operand)], chance)
        elif code.name == "BRANCH":
            text += _text(operand[1][0], repeats, chance)
        elif code.name in ("SUBPATTERN", "ATOMIC_GROUP"):
            text += _text(operand[-1] if code.name == "SUBPATTERN" else operand, repeats, chance)
        elif code.name.endswith("_REPEAT"):
            least, most, inner = operand
            is_single = len(inner) == 1 and inner[0][0].name in ("IN", "ANY")
            if (count := max(least, min(most, repeats if is_single else 0))) > _LONGEST:
                raise OverflowError
            text += "".join(_text(inner, repeats, chance) for _ in range(count))
        if len(text) > _LONGEST:
            raise OverflowError
    return text


def _character(members: list[tuple[Any, Any]], chance: Random) -> str:
    is_negated = members[0][0].name == "NEGATE"
    for alphabet in _ALPHABETS:
        if fitting := [one for one in alphabet if any(_has(*own, one) for own in members) != is_negated]:
            return chance.choice(fitting)
    ranges = (chr(operand[0]) for code, operand in members if code.name == "RANGE")
    return next(ranges, "")


def _has(code: Any, operand: Any, character: str) -> bool:
    if code.name == "CATEGORY":
        is_in = bool(re.match(_CATEGORIES[operand.name.rpartition("_")[2]], character))
        return is_in != ("_NOT_" in operand.name)
    if code.name == "RANGE":
        return bool(operand[0] <= ord(character) <= operand[1])
    return bool(code.name != "NEGATE" and (operand == ord(character)) == (code.name == "LITERAL"))
