"""A line that a picker offers to go to."""

from typing import TypedDict

from lsprotocol import types

from unwind_analysis.text import Span, Text
from unwind_server.lsp.view import View

_LONGEST_CODE = 200


class Source(TypedDict):
    label: str
    place: str
    code: str
    location: types.Location


def source_at(view: View, label: str, span: Span) -> Source:
    return source_in(label, view.analysis.texts[span.path], span, view.location(span))


def source_in(label: str, text: Text, span: Span, location: types.Location) -> Source:
    line = text.line_of(span.start)
    code = text.line(line).strip()[:_LONGEST_CODE]
    return Source(label=label, place=f"{span.path}:{line + 1}", code=code, location=location)
