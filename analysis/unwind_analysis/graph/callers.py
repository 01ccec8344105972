"""Find a function's callers. Only the definitions whose text can name it are evaluated."""

import posixpath
import re
from collections.abc import Iterator

from unwind_analysis.functions.outline import DEFAULT, Definition
from unwind_analysis.graph.index import Index
from unwind_analysis.graph.links import Link, Linker
from unwind_analysis.graph.overriding import Overrides
from unwind_analysis.languages import language_of


def callers_of(index: Index, linker: Linker, overrides: Overrides, wanted: Definition) -> list[Link]:
    is_abstract = overrides.is_abstract(wanted)

    def leads_there(link: Link) -> bool:
        if link.target is None or link.target == wanted:
            return link.target is not None
        # An override's own call of what it overrides leads to no other.
        if link.target.last_name != wanted.last_name or link.target in overrides.above(link.source):
            return False
        return link.target in overrides.above(wanted) or (
            is_abstract and wanted in overrides.above(link.target)
        )

    return list(filter(leads_there, _calls_near(index, linker, wanted)))


def open_namesakes(index: Index, linker: Linker, wanted: Definition) -> list[Link]:
    def is_open(link: Link) -> bool:
        """Any class that has a protocol's methods implements it."""
        cls = (
            link.target.parent if link.target and link.target != wanted and wanted.kind == "method" else None
        )
        bases = linker.bases(cls) if cls and cls.kind == "class" else []
        return link.resolution == "unresolved" or any(one.name.endswith(".Protocol") for one in bases)

    calls = _calls_near(index, linker, wanted)
    return [one for one in calls if one.name.rpartition(".")[2] == wanted.last_name and is_open(one)]


def _calls_near(index: Index, linker: Linker, wanted: Definition) -> Iterator[Link]:
    for source in _possible_callers(index, wanted):
        yield from (one for one in linker.links(source) if one.kind == "calls")


def _possible_callers(index: Index, wanted: Definition) -> Iterator[Definition]:
    """Where a file may know it by another name, any of that file's definitions may call it."""
    home, language = wanted.at.path, language_of(wanted.at.path)
    word, module = wanted.last_name.rstrip("="), module_name(home)
    is_constructor = bool(language and word == language.semantics.constructor)
    word = wanted.parent.last_name if is_constructor and wanted.parent else word
    spelled = re.escape(word.encode(errors="replace"))
    is_default = word == DEFAULT or re.search(
        rb"(?:export\s+default|module\.exports\s*=)\s*(?:async\s+)?(?:function\s*|class\s+)?%b\b" % spelled,
        index.analysis.texts[home].data,
    )
    importers = {home, *index.mentioning(module)} if is_default else set()
    # A constructor is also called as `super(…)`, `cls(…)` and `new`.
    others = rb"|(?:\bextends\s+|\bclass\s[^\n]*[(<,]\s*)[\w.:]*\b%b\b" % spelled if is_constructor else b""
    renames = re.compile(
        rb"\b%b(?:\s+as\s|\s*:\s*\w+\s*[,}][^\n]*=\s*require)|=\s*[\w.]*\b%b[ \t;]*\r?\n%b"
        % (spelled, spelled, others)
    )
    for path in sorted({home, *importers, *(() if word == DEFAULT else index.mentioning(word))}):
        if language_of(path) is language:
            is_open = path in importers or (is_constructor and path == home)
            is_open = is_open or bool(renames.search(index.analysis.texts[path].data))
            yield from index.details.outline(path) if is_open else index.holders(path, word)


def module_name(path: str) -> str:
    """Return the word by which an import names a file."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    return posixpath.basename(folder) if name in ("index", "__init__") and folder else name
