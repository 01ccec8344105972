"""Give an item a priority, by changing its tags or by adding one."""

from unwind_analysis.tagged.pages import Item
from unwind_analysis.tagged.syntax import SPELLINGS
from unwind_analysis.text import Edit, Span, Text
from unwind_model.spec import Priority


def tagging(item: Item, text: Text, priority: Priority) -> tuple[list[Edit], int]:
    """Return the edits, and the offset after them at which the rationale starts."""
    spelled, spans = SPELLINGS[priority], sorted({one.span for one in item.tags})
    if spans:
        return [Edit(one, spelled) for one in spans], spans[0].start + len(spelled)
    end = text.line_end(item.tag_line - 1)
    if item.is_inline:
        added = f" {spelled} "
        return [Edit(Span(item.span.path, end, end), added)], end + len(added)
    added = f"{text.newline * 2}{text.indent_at(item.span.start)}{spelled} "
    gap = text.newline * bool(text.line(item.tag_line).strip())
    return [Edit(Span(item.span.path, end, end), added + gap)], end + len(added)
