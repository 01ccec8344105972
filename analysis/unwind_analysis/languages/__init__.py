"""The languages. Each has a grammar, which lowers it to the IR, and semantics, which the evaluator asks."""

from typing import NamedTuple

from unwind_analysis.evaluate.semantics import Semantics
from unwind_analysis.languages.go.grammar import GoGrammar
from unwind_analysis.languages.go.semantics import GoSemantics
from unwind_analysis.languages.java.grammar import JavaGrammar
from unwind_analysis.languages.java.semantics import JavaSemantics
from unwind_analysis.languages.javascript.grammar import JavaScriptGrammar
from unwind_analysis.languages.javascript.semantics import JavaScriptSemantics
from unwind_analysis.languages.python.grammar import PythonGrammar
from unwind_analysis.languages.python.semantics import PythonSemantics
from unwind_analysis.languages.ruby.grammar import RubyGrammar
from unwind_analysis.languages.ruby.semantics import RubySemantics
from unwind_analysis.syntax import Grammar, Unit
from unwind_analysis.text import Text


class Language(NamedTuple):
    name: str
    grammar: Grammar
    semantics: type[Semantics]


LANGUAGES = (
    Language("javascript", JavaScriptGrammar(), JavaScriptSemantics),
    Language("python", PythonGrammar(), PythonSemantics),
    Language("ruby", RubyGrammar(), RubySemantics),
    Language("go", GoGrammar(), GoSemantics),
    Language("java", JavaGrammar(), JavaSemantics),
)
SOURCE_SUFFIXES = tuple(suffix for language in LANGUAGES for suffix in language.grammar.suffixes)


def parse_unit(path: str, text: Text) -> Unit | None:
    """Return a unit of the caller's own, for work outside the analysis thread."""
    language = language_of(path)
    return Unit(path, text, language.grammar) if language else None


def language_of(path: str) -> Language | None:
    return next((language for language in LANGUAGES if path.endswith(language.grammar.suffixes)), None)
