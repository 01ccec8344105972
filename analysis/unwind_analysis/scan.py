"""The routes of one state of a workspace. It is immutable, so any thread may read it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from unwind_analysis.config import Config
from unwind_analysis.facts import Routing
from unwind_analysis.text import Span, Text


@dataclass(frozen=True)
class Scan:
    """`texts` has every readable file, and `problems` what was left out or cut short, by path.

    `syntax_errors` counts them in the files that start-up ran. `gaps` are the files for whose sake routes may
    be missing without a trace: while there are any, nothing is reported as absent.
    """

    root: Path
    texts: Mapping[str, Text]
    routing: Routing
    problems: Mapping[str, str]
    syntax_errors: Mapping[str, int]
    gaps: tuple[str, ...]
    config: Config

    def line(self, span: Span) -> int:
        """Return the number of the span's first line, counting from 1."""
        return self.texts[span.path].line_of(span.start) + 1

    def where(self, span: Span) -> str:
        return f"{span.path}:{self.line(span)}"

    def source(self, span: Span) -> str:
        return self.texts[span.path].slice(span.start, span.end)
