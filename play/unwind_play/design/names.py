"""Names that are safe as identifiers and as file names, and the Spec's text, which is safe as neither."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_LONGEST = 60
# Windows has no file by these names.
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


class SpecText(str):
    """Text from a Spec. It goes into a file only once it is quoted for that file's language."""

    __slots__ = ()


@dataclass(frozen=True, order=True)
class Name:
    """Its words are lower-case ASCII letters and digits, and the first starts with a letter."""

    words: tuple[str, ...]

    @property
    def snake(self) -> str:
        return "_".join(self.words)

    @property
    def kebab(self) -> str:
        return "-".join(self.words)

    @property
    def pascal(self) -> str:
        return "".join(word.capitalize() for word in self.words)

    @property
    def camel(self) -> str:
        return self.words[0] + self.pascal[len(self.words[0]) :]


def name_of(text: str, noun: str) -> Name:
    """`noun` says what it names, for a text that gives no name or one that starts with a digit."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()[:_LONGEST]
    words = tuple(word.lower() for word in _WORD.findall(plain))
    return Name(words if words and words[0][0].isalpha() else (noun, *words))


class Namespace:
    """It gives out names that differ in every casing, and none that is `reserved` in any."""

    def __init__(self, noun: str, reserved: Collection[str] = ()) -> None:
        self._noun = noun
        self._reserved = reserved
        self._taken: set[str] = set()

    def add(self, text: str) -> Name:
        wanted = name_of(text, self._noun)
        spellings = (wanted.snake, wanted.camel, wanted.pascal)
        if any(one in self._reserved for one in spellings) or _DEVICES.fullmatch(wanted.snake):
            wanted = Name((*wanted.words, self._noun))
        name, number = wanted, 1
        while "".join(name.words) in self._taken:
            number += 1
            name = Name((*wanted.words, str(number)))
        self._taken.add("".join(name.words))
        return name
