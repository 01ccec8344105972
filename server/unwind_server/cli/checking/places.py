"""Where the checked files lie on disk, and how a report names places in them."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from unwind_analysis.analysis import Analysis
from unwind_analysis.checks.baseline import entry_of
from unwind_analysis.facts import Diagnostic
from unwind_analysis.text import Span, Text
from unwind_model.findings import Finding, RelatedPlace


@dataclass(frozen=True)
class Places:
    """`named` are the files of `--spec`. Their paths start from `named_root`, which may lie elsewhere."""

    root: Path
    named: Collection[str] = ()
    named_root: Path = Path()

    def file(self, path: str) -> Path:
        return (self.named_root if path in self.named else self.root) / path

    def in_repository(self, path: str) -> str:
        """A file that the repository does not hold is named in full."""
        file = self.file(path)
        return (file.relative_to(self._top) if file.is_relative_to(self._top) else file).as_posix()

    @cached_property
    def _top(self) -> Path:
        """Without git, as in a checkout from an archive, CI runs the command at the top."""
        around = (self.root, *self.root.parents)
        fallback = Path.cwd() if Path.cwd() in around else self.root
        return next((folder for folder in around if os.path.exists(folder / ".git")), fallback)


def finding_of(analysis: Analysis, diagnostic: Diagnostic) -> Finding:
    return finding_in(analysis.texts, diagnostic)


def finding_in(texts: Mapping[str, Text], diagnostic: Diagnostic) -> Finding:
    return Finding(
        code=diagnostic.code,
        severity=diagnostic.severity,
        message=diagnostic.message,
        path=diagnostic.span.path,
        **_region(texts, diagnostic.span),
        subject=entry_of(diagnostic).subject,
        breaks=diagnostic.breaks,
        related=[
            RelatedPlace(message=message, path=span.path, **_region(texts, span))
            for span, message in diagnostic.related
        ],
    )


def _region(texts: Mapping[str, Text], span: Span) -> dict[str, int]:
    text = texts[span.path]
    (line, column), (end_line, end_column) = _position(text, span.start), _position(text, span.end)
    return {"line": line, "column": column, "end_line": end_line, "end_column": end_column}


def _position(text: Text, offset: int) -> tuple[int, int]:
    line = text.line_of(offset)
    return line + 1, len(text.slice(text.line_start(line), offset).encode("utf-16-le")) // 2 + 1
