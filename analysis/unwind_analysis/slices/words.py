"""Read the features that a path, a route or a name speaks of, and pass over the words for layers."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from unwind_analysis.frameworks.rails.inflections import Inflections

# They say what kind of code it is, and not what it is about. All are singular.
_LAYERS = """
adapter api app application blueprint cmd concern controller crud dao database db domain dto endpoint ent
entity feature gateway handler helper http impl index infra infrastructure init internal java kotlin lib main
mapper middleware migrate migration mixin model module orm package persistence pkg prisma repo repository
resource rest route router routing schema serializer server service source sql src store url usecase util view
viewset web
"""
# As a whole name these are layers too, but they are part of a feature's name in `data_source`.
_WHOLE_LAYERS = re.compile(r"v\d+(beta|alpha)?\d*|\d+|data|datum|base|common|shared|types?|use_?cases?")
_WORD = re.compile(r"[vV]\d+\b|[A-Z]+(?![a-z])|[^\W\d_][^\WA-Z_]*")
_LAYER_WORDS = frozenset(_LAYERS.split())
# Before another layer's word they are what it is about, as in `stores_controller`.
_ALSO_FEATURES = frozenset(
    {"domain", "feature", "package", "repository", "resource", "service", "source", "store"}
)
_INFLECTIONS = Inflections()


class Word(NamedTuple):
    """`key` is the same for `order_items` and `OrderItemController`. `spelled` is fit for a slice's id."""

    key: str
    spelled: str
    is_folder: bool = False


def words_in_path(path: str) -> list[Word]:
    *folders, file = path.split("/")
    found = [word._replace(is_folder=True) for word in map(word_of, folders) if word]
    return distinct([*found, word_of(file.partition(".")[0])])


def words_in_route(path: str) -> list[Word]:
    return distinct(
        word_of(one.partition(".")[0], is_code=False) for one in path.split("/") if "{" not in one
    )


def distinct(words: Iterable[Word | None]) -> list[Word]:
    found: dict[str, Word] = {}
    for word in filter(None, words):
        found.setdefault(word.key, word)
    return list(found.values())


@cache
def word_of(name: str, *, is_code: bool = True) -> Word | None:
    """In a route or an entity's name, `services` is a feature like any other."""
    parts = [one.lower() for one in _WORD.findall(name)]
    if _WHOLE_LAYERS.fullmatch("_".join(parts)) or parts in (["api"], ["rest"]):
        return None
    while is_code and parts and _singular(parts[-1]) in _LAYER_WORDS:
        parts.pop()
        if len(parts) == 1 and _singular(parts[0]) in _ALSO_FEATURES:
            break
    return Word("-".join(map(_singular, parts)), "-".join(parts)) if parts else None


@cache
def _singular(word: str) -> str:
    return _INFLECTIONS.singularize(word) or word
