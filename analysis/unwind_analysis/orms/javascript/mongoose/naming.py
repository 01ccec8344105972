"""The name of a model's collection."""

import re

_UNCOUNTABLE = (
    "advice|energy|excretion|digestion|cooperation|health|justice|labour|machinery|equipment|information"
    "|pollution|sewage|paper|money|species|series|rain|rice|fish|sheep|moose|deer|news|expertise|status|media"
)
# The first that matches is used. Mongoose's odd ones, such as that for `ex`, are kept as they are.
_PLURALS = (
    (f"^({_UNCOUNTABLE})$", r"\1"),
    ("human$", "humans"),
    ("(m|wom)an$", r"\1en"),
    ("person$", "people"),
    ("(child)$", r"\1ren"),
    ("^ox$", "oxen"),
    ("(ax|test)is$", r"\1es"),
    ("(octop|cact|foc|fung|nucle)us$", r"\1i"),
    ("(alias|status|virus|bus|buffalo|tomato|potato)$", r"\1es"),
    ("([ti])um$", r"\1a"),
    ("sis$", "ses"),
    ("(?:([^f])fe|([lr])f)$", r"\1\2ves"),
    ("([^aeiouy]|qu)y$", r"\1ies"),
    ("(x|ch|ss|sh)$", r"\1es"),
    ("(matr|vert|ind)ix", r"\1ices"),
    ("([ml])ouse$", r"\1ice"),
    ("quiz$", "quizzes"),
    ("^goose$", "geese"),
    ("(s|[^a-z])$", r"\1"),
)


def collection_of(model: str) -> str:
    name = model.lower()
    return next(
        (re.sub(rule, plural, name) for rule, plural in _PLURALS if re.search(rule, name)), f"{name}s"
    )
