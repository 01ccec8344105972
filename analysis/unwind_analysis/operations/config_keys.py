"""Find the environment's keys that are read outside any flow, as most are: once, at start-up."""

import re
from collections.abc import Iterator

from unwind_analysis.analysis import Analysis
from unwind_analysis.languages import language_of
from unwind_analysis.text import Span
from unwind_analysis.workspace.listing import is_test

_READ = re.compile(
    rb"""(?:\bprocess\.env\.(?=[A-Z])|\b(?:process\.env\[|environ\[|environ\.get\(|[gG]etenv\(|LookupEnv\()\s*["']"""
    rb"""|\bENV(?:\[|\.fetch\()\s*["']|@Value\("\$\{)([A-Za-z_][\w-]*(?:(?<=[a-z])\.[\w-]+)*)"""
)
_COMMENT = re.compile(rb"\s*(//|#|/?\*)")


def environment_reads(analysis: Analysis) -> Iterator[tuple[str, Span]]:
    for path, text in sorted(analysis.texts.items()):
        for found in _READ.finditer(text.data) if language_of(path) and not is_test(path) else ():
            if not _COMMENT.match(text.data, text.line_start(text.line_of(found.start()))):
                yield found[1].decode(), Span(path, *found.span(1))
