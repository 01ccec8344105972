"""The languages. Each has a grammar, which lowers it to the IR, and semantics, which the evaluator asks."""

from importlib import import_module
from typing import NamedTuple

from unwind_analysis.evaluate.semantics import Semantics
from unwind_analysis.languages.go.grammar import GoGrammar
from unwind_analysis.languages.java.grammar import JavaGrammar
from unwind_analysis.languages.javascript.grammar import JavaScriptGrammar
from unwind_analysis.languages.python.grammar import PythonGrammar
from unwind_analysis.languages.ruby.grammar import RubyGrammar
from unwind_analysis.syntax import Grammar, Unit
from unwind_analysis.text import Text


class Language(NamedTuple):
    name: str
    grammar: Grammar
    semantics_name: str
    # The files that mark a package's folder.
    manifests: tuple[str, ...]

    @property
    def semantics(self) -> type[Semantics]:
        """They are imported on first use, since most projects have one language."""
        found: type[Semantics] = getattr(
            import_module(f"{__name__}.{self.name}.semantics"), self.semantics_name
        )
        return found


LANGUAGES = (
    Language("javascript", JavaScriptGrammar(), "JavaScriptSemantics", ("package.json",)),
    Language(
        "python", PythonGrammar(), "PythonSemantics", ("pyproject.toml", "setup.py", "requirements.txt")
    ),
    Language("ruby", RubyGrammar(), "RubySemantics", ("Gemfile", "config.ru")),
    Language("go", GoGrammar(), "GoSemantics", ("go.mod",)),
    Language("java", JavaGrammar(), "JavaSemantics", ("pom.xml", "build.gradle", "build.gradle.kts")),
)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.grammar.suffixes}
SOURCE_SUFFIXES = tuple(_BY_SUFFIX)


def parse_unit(path: str, text: Text) -> Unit | None:
    """Return a unit of the caller's own, for work outside the analysis thread."""
    language = language_of(path)
    return Unit(path, text, language.grammar) if language else None


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :])
