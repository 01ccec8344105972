"""Tell which option of the document's union stands for which of the code's."""

from collections.abc import Iterator

from unwind_analysis.drift.fields.shape import Shape

_LEAST_LIKENESS = 0.5


def matched_options(stated: Shape, actual: Shape) -> Iterator[tuple[Shape, Shape]]:
    """Options pair off by type and then by likeness. One that has no clear partner is left alone."""
    if (stated.options and stated.properties) or (actual.options and actual.properties):
        return
    promised, real = _by_type(stated), _by_type(actual)
    for kind in promised.keys() & real.keys():
        ours, theirs = promised[kind], real[kind]
        if len(ours) == len(theirs) == 1:
            yield ours[0], theirs[0]
        elif len(ours) == len(theirs) or min(len(ours), len(theirs)) > 1:
            # With one object for several, the one is likely to be all of them together.
            for one in ours:
                partner = _most_alike(one, theirs)
                if partner and _most_alike(partner, ours) is one:
                    yield one, partner


def _by_type(shape: Shape) -> dict[frozenset[str], list[Shape]]:
    found: dict[frozenset[str], list[Shape]] = {}
    for option in shape.options or [shape]:
        if option.types and not option.is_opaque:
            found.setdefault(option.types, []).append(option)
    return found


def _most_alike(shape: Shape, others: list[Shape]) -> Shape | None:
    scores = [_likeness(shape, other) for other in others]
    best = max(scores)
    return others[scores.index(best)] if best >= _LEAST_LIKENESS and scores.count(best) == 1 else None


def _likeness(first: Shape, second: Shape) -> float:
    ours, theirs = _traits(first), _traits(second)
    is_namesake = _name(first) is not None and _name(first) == _name(second)
    return is_namesake + len(ours & theirs) / max(len(ours | theirs), 1)


def _traits(shape: Shape) -> set[str]:
    """Return the names of its properties, and the values of those that may discriminate."""
    found = set(shape.properties or ())
    for name, holders in (shape.properties or {}).items():
        own = holders[0]["properties"][name]
        values = own.get("enum", [own["const"]] if "const" in own else []) if isinstance(own, dict) else []
        found.update([f"{name}={values[0]}"] if isinstance(values, list) and len(values) == 1 else [])
    return found


def _name(shape: Shape) -> str | None:
    reference = shape.references[0]["$ref"] if shape.references else None
    return getattr(reference, "name", None) or (reference and str(reference).rpartition("/")[2])
