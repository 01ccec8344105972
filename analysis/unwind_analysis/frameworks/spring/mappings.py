"""What a class maps: its handler methods, with the annotations that they have or inherit."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from unwind_analysis.evaluate.reflection import INTERFACE, Member, modifiers_of
from unwind_analysis.evaluate.values import Class, Const, Library, text_of
from unwind_analysis.frameworks.spring.annotations import Merged, simple_name
from unwind_analysis.frameworks.spring.catalog import Catalog
from unwind_analysis.frameworks.spring.paths import piece_of
from unwind_analysis.frameworks.spring.properties import Properties
from unwind_analysis.routing.records import ANY, Piece, Place

VERBS = ("Get", "Post", "Put", "Patch", "Delete")
REQUEST_MAPPINGS = tuple(f"{verb}Mapping" for verb in ("Request", *VERBS))
# These declare a client, but a controller that implements the client's interface serves them.
EXCHANGES = tuple(f"{verb}Exchange" for verb in ("Http", *VERBS))

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE")
_SELECTORS = ("params", "headers", "consumes", "produces", "version", "contentType", "accept")
_LIKE_A_MAPPING = re.compile(rf"({'|'.join(VERBS)}|Request)\w*Mapping$")


class Handler(NamedTuple):
    """`declarations` are the method and those that it overrides. `foreign` only looks like a mapping."""

    declarations: list[Member]
    mapping: Merged | None
    foreign: Place | None


def handlers_of(catalog: Catalog, cls: Class) -> Iterator[Handler]:
    for declarations in _override_chains(catalog, cls):
        found = (
            catalog.annotations.find(one, *names)
            for names in (REQUEST_MAPPINGS, EXCHANGES)
            for one in declarations
        )
        mapping = next(filter(None, found), None)
        foreign = (
            Place(annotation.at)
            for one in declarations
            for annotation in catalog.annotations.direct(one)
            if isinstance(annotation.type, Library) and _LIKE_A_MAPPING.search(annotation.type.path)
        )
        # A superclass's method implements an interface's, though Spring searches the interface first.
        declarations.sort(key=lambda one: INTERFACE in modifiers_of(one.owner))
        if mapping or (place := next(foreign, None)):
            yield Handler(declarations, mapping, None if mapping else place)


def has_foreign_override(catalog: Catalog, cls: Class) -> bool:
    """Say whether a method that maps nothing itself overrides one from outside the project."""
    return any(
        "public" in chain[-1].modifiers
        and chain[-1].name not in ("toString", "equals", "hashCode")
        and catalog.annotations.find(chain[-1], "Override")
        and not any(catalog.annotations.find(one, *REQUEST_MAPPINGS) for one in chain)
        for chain in _override_chains(catalog, cls)
    )


def pieces_of(catalog: Catalog, properties: Properties, mapping: Merged) -> list[Piece]:
    attribute, values = mapping.find(catalog.vm, "value", "path", "url")
    if attribute is None:
        return [Piece("", Place(mapping.at))]
    pieces = []
    for value in values:
        resolved = properties.resolve(value)
        literal = next(filter(attribute.is_literal, value.sources if isinstance(value, Const) else ()), None)
        place = (
            Place(mapping.at, attribute.position, literal) if mapping.is_own(attribute) else Place(mapping.at)
        )
        pieces.append(piece_of(resolved, place, is_static=place.literal is not None and resolved is value))
    return pieces


def methods_of(catalog: Catalog, mappings: list[Merged]) -> tuple[str, ...]:
    """Those of the class and of the method add up. They are empty if one is not known."""
    names: list[str | None] = []
    for mapping in mappings:
        verb = next((verb.upper() for verb in VERBS if mapping.name.startswith(verb)), None)
        names += (
            [verb]
            if verb
            else [text_of(one) or simple_name(one) for one in mapping.items(catalog.vm, "method")]
        )
    known = [name for name in names if name and name in _METHODS]
    return () if len(known) < len(names) else tuple(dict.fromkeys(known)) or (ANY,)


def is_selective(mapping: Merged) -> bool:
    """A default of a composed annotation that is written `{}` or `""` selects nothing."""
    return any(not mapping.attributes[name].is_empty for name in _SELECTORS if name in mapping.attributes)


def _override_chains(catalog: Catalog, cls: Class) -> list[list[Member]]:
    chains: defaultdict[str, list[list[Member]]] = defaultdict(list)
    ordered = []
    for method in catalog.methods(cls):
        for chain in chains[method.name]:
            if any(one.overrides(method) or method.overrides(one) for one in chain) and all(
                one.owner is not method.owner for one in chain
            ):
                chain.append(method)
                break
        else:
            ordered.append([method])
            chains[method.name].append(ordered[-1])
    return ordered
