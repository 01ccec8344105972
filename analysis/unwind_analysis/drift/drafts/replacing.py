"""Put a new value in the place of an old one, behind the same key or dash and with the same anchor."""

import re

from unwind_analysis.drift.drafts.alignment import Member, is_collection
from unwind_analysis.drift.drafts.changes import Changes, Slot
from unwind_analysis.drift.drafts.lines import Lines
from unwind_analysis.drift.drafts.style import Quotes, Style
from unwind_analysis.drift.tree import Node, Tree, data_of

_ANCHOR = re.compile(r"&\S+")


class Replacer:
    def __init__(self, tree: Tree, style: Style, changes: Changes) -> None:
        self._tree, self._source, self._style, self._changes = tree, tree.source, style, changes
        self._lines = Lines(tree.source)

    def replace(self, slot: Slot | None, node: Node, member: Member) -> None:
        if slot is None:
            lines = self._style.flow_value(member, Quotes(), is_spread=True)
            self._changes.add(node.content_start, node.end, self._tree.text.newline.join(lines))
            return
        quotes = Quotes.among(slot.holder)
        if isinstance(data_of(node), str):
            quotes = quotes._replace(value=node.style)
        start = node.content_start
        # A tag spoke of the old value.
        properties = self._source[node.start : start].rstrip()
        if "!" in properties.partition("#")[0]:
            anchor = _ANCHOR.search(properties)
            self._changes.add(node.start, node.start + len(properties), anchor[0] if anchor else "")
        is_spread = not (node.is_flow and node.written) or self._lines.are_apart(node.start, node.end)
        if not slot.holder.is_flow:
            self._replace_in_block(slot, member, quotes, is_spread=is_spread)
            return
        is_spread = is_spread and self._lines.opens_line(slot.start)
        first, *rest = self._style.flow_value(member, quotes, is_spread=is_spread)
        space = " " if start == node.end and self._source[start - 1] != " " else ""
        self._changes.add(
            start, node.end, space + first + self._changes.below(rest, self._lines.indent(slot.start))
        )

    def _replace_in_block(self, slot: Slot, member: Member, quotes: Quotes, *, is_spread: bool) -> None:
        lines, node, start = self._lines, slot.value, slot.value.content_start
        head, below = self._style.block_value(member, quotes, is_spread=is_spread)
        # Behind the colon or the dash, and any anchor.
        lead = lines.next_token(slot.key.end) + 1 if slot.key else slot.start + 1
        if node.start < start:
            lead = node.start + len(self._source[node.start : start].partition(" #")[0].rstrip())
            if slot.key is None and is_collection(member.value) and member.value and is_spread:
                head, below = "", [f"  {head}", *below]
        text = self._changes.below(below, lines.margin(slot.start))
        end = lines.end(node.end)
        if lines.are_apart(lead, start) and (below or node.text is None):
            self._changes.add(lead, lead, head and f" {head}")
            self._changes.add(lines.previous_end(start), end, text)
        else:
            self._changes.add(
                start if head else lead, node.end, f" {head}" if head and start == node.end else head
            )
            self._changes.add(end, end, text)
