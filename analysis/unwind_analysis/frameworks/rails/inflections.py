"""The inflections from which Rails names nested parameters and controllers."""

import re
from collections.abc import Callable

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Arguments, Builtin, Native, Pattern, Value, text_of
from unwind_analysis.routing.recorder import flattened

# A pattern at the end of a word, and what replaces it. The first that matches is used.
_Rules = list[tuple[str, str]]

_UNCOUNTABLE = (
    "equipment",
    "fish",
    "information",
    "jeans",
    "money",
    "police",
    "rice",
    "series",
    "sheep",
    "species",
)
_IRREGULAR = {"child": "children", "man": "men", "move": "moves", "person": "people", "zombie": "zombies"}
_PLURALS: _Rules = [
    ("quiz", "quizzes"),
    ("^ox(en)?", "oxen"),
    ("^([lm])(ouse|ice)", r"\1ice"),
    ("(ind|matr|vert)[ei]x", r"\1ices"),
    ("(octop|vir)(us|i)", r"\1i"),
    ("^(ax|test)is", r"\1es"),
    ("sis", "ses"),
    ("(alias|buffalo|bus|status|tomato|ch|sh|ss|x)", r"\1es"),
    ("(qu|[^aeiouy])y", r"\1ies"),
    ("([lr])f", r"\1ves"),
    ("([^f])fe", r"\1ves"),
    ("([it])(um|a)", r"\1a"),
    ("s?", "s"),
]
_SINGULARS: _Rules = [
    ("(database|hive|movie|shoe|tive)s", r"\1"),
    ("(news|series|ss)", r"\1"),
    ("quizzes", "quiz"),
    ("matrices", "matrix"),
    ("(ind|vert)ices", r"\1ex"),
    ("^oxen", "ox"),
    ("^([lm])ice", r"\1ouse"),
    ("(alias|bus|status)(es)?", r"\1"),
    ("(octop|vir)(us|i)", r"\1us"),
    ("(^ax|cris|test|(?:analy|ba|diagno|progno|synop|the)s)[ei]s", r"\1is"),
    ("(ch|o|sh|ss|x)es", r"\1"),
    ("(qu|[^aeiouy])ies", r"\1y"),
    ("([lr])ves", r"\1f"),
    ("([^f])ves", r"\1fe"),
    ("([it])a", r"\1um"),
    ("s", ""),
]
# A repeated group could make the application's own rule take for ever.
_UNSAFE = re.compile(r"\)[*+{]|(.*[*+]){4}")


class Inflections(Native):
    """What `ActiveSupport::Inflector.inflections` yields."""

    def __init__(self) -> None:
        super().__init__()
        self._plurals = [(f"(?:{ending})$", replacement) for ending, replacement in _PLURALS]
        self._singulars = [(f"(?:{ending})$", replacement) for ending, replacement in _SINGULARS]
        self._uncountable = set(_UNCOUNTABLE)
        self._acronyms: dict[str, str] = {}
        for one, many in _IRREGULAR.items():
            self._add_irregular(one, many)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        is_rule = name in ("plural", "singular", "irregular", "uncountable", "acronym")
        return Builtin(lambda _, given: self._add(name, given)) if is_rule else None

    def pluralize(self, word: str) -> str:
        return self._inflect(word, self._plurals)

    def singularize(self, word: str) -> str:
        return self._inflect(word, self._singulars)

    def camelize(self, path: str) -> str:
        spelled = re.sub(r"[^_/]+", lambda word: self._acronyms.get(word[0]) or _capital(word[0]), path)
        return spelled.replace("_", "").replace("/", "::")

    def underscore(self, name: str) -> str:
        for acronym in self._acronyms.values():
            name = name.replace(acronym, acronym.capitalize())
        parted = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
        return parted.replace("::", "/").replace("-", "_").lower()

    def _inflect(self, word: str, rules: _Rules) -> str:
        if re.split(r"\W", word)[-1].lower() in self._uncountable:
            return word
        for pattern, replacement in rules:
            try:
                inflected, count = re.subn(pattern, replacement, word, count=1)
            except re.error:
                continue
            if count:
                return inflected
        return word

    def _add(self, kind: str, given: Arguments) -> Value:
        rule, other = given.at(0), text_of(given.at(1))
        word = text_of(rule)
        if kind == "uncountable":
            listed = (text_of(one) for value in given.positional for _, one in flattened(value))
            self._uncountable.update(one.lower() for one in listed if one)
        elif kind == "acronym" and word:
            self._acronyms[word.lower()] = word
        elif kind == "irregular" and word and other:
            self._add_irregular(word, other)
        elif kind in ("plural", "singular") and other is not None:
            pattern = rule.source if isinstance(rule, Pattern) else re.escape(word or "")
            if pattern and not _UNSAFE.search(pattern):
                self._uncountable -= {word, other}
                (self._plurals if kind == "plural" else self._singulars).insert(0, (f"(?i){pattern}", other))
        return NONE

    def _add_irregular(self, one: str, many: str) -> None:
        self._uncountable -= {one, many}
        either = f"(?:{re.escape(one)}|{re.escape(many)})$"
        self._plurals.insert(0, (either, many))
        self._singulars.insert(0, (either, one))


STRING_METHODS: dict[str, Callable[[Inflections, str], str]] = {
    "pluralize": Inflections.pluralize,
    "singularize": Inflections.singularize,
    "camelize": Inflections.camelize,
    "underscore": Inflections.underscore,
    "tableize": lambda rules, name: rules.pluralize(rules.underscore(name)),
    "classify": lambda rules, name: rules.camelize(rules.singularize(name)),
}


def _capital(word: str) -> str:
    return word[0].upper() + word[1:]
