"""Turn the difference between a tree and its data into changes of the text.

A new line is inserted at the end of the one above, and an old one goes with the line end before it. So the
end of the file stays as it is, with a line end or without.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

from unwind_analysis.drift.drafts.alignment import (
    Alignment,
    Member,
    align_list,
    align_mapping,
    is_collection,
    is_same,
    members_of,
)
from unwind_analysis.drift.drafts.changes import Changes, Slot
from unwind_analysis.drift.drafts.lines import Lines
from unwind_analysis.drift.drafts.replacing import Replacer
from unwind_analysis.drift.drafts.style import Quotes, Style
from unwind_analysis.drift.tree import Node, Tree, data_of
from unwind_analysis.text import Edit


class UnpatchableError(Exception):
    """The text cannot be made to read as the data without a loss."""


class _Run(NamedTuple):
    """What goes and what comes between two members that stay."""

    before: Slot | None
    removed: list[Slot]
    added: list[Member]
    after: Slot | None


class Editor:
    def __init__(self, tree: Tree, made: dict[Node, Any], touched: list[Node], style: Style) -> None:
        self._tree, self._source, self._made, self._style = tree, tree.source, made, style
        self._lines = Lines(tree.source)
        self._touched = sorted(node.start for node in touched)
        self._changes = Changes(tree)
        self._replacer = Replacer(tree, style, self._changes)

    def edits(self, scope: Node) -> list[Edit]:
        self._update(None, scope, Member("", data_of(scope, self._made)))
        return self._changes.edits()

    def _update(self, slot: Slot | None, node: Node, member: Member) -> None:
        old, new = data_of(node.alias_of or node, self._made), member.value
        if node.alias_of or node.text is not None:
            if old is not new and not is_same(old, new):
                self._replacer.replace(slot, node, member)
            return
        first_touched = bisect_left(self._touched, node.start)
        if old is new and first_touched == bisect_left(self._touched, node.end):
            return
        is_alike = is_collection(new) and node.is_list != isinstance(new, dict)
        if is_alike and node.written and (new or node.merged()):
            self._update_members(node, new)
        elif not is_alike or new or node.written:
            self._replacer.replace(slot, node, member)

    def _update_members(self, node: Node, value: Any) -> None:
        slots = list(self._slots(node))
        alignment = self._align(node, slots, value)
        for index, member in alignment.kept.items():
            slot = slots[index]
            if slot.key and member.name is not None and member.name != self._name(slot):
                is_number = (slot.key.text or "").isdigit()
                quotes = Quotes.among(node)._replace(**{"number_key" if is_number else "key": slot.key.style})
                name = self._style.key(member.name, quotes, in_flow=node.is_flow)
                self._changes.add(slot.key.content_start, slot.key.end, name)
            self._update(slot, slot.value, member)
        runs = list(_runs(slots, alignment))
        is_by_line = bool(runs) and (not node.is_flow or self._has_a_line_for_each(slots))
        for run in runs:
            if is_by_line:
                self._change_lines(run, slots)
            else:
                self._change_in_line(run, slots)

    def _slots(self, node: Node) -> Iterator[Slot]:
        keys = [None] * len(node.written) if node.is_list else node.written[::2]
        end = node.content_start
        for key, value in zip(keys, node.written if node.is_list else node.written[1::2], strict=True):
            yield Slot(
                node, (key or value).start if node.is_flow else self._lines.next_token(end), key, value
            )
            end = value.end

    def _name(self, slot: Slot) -> str | None:
        return (slot.key.alias_of or slot.key).text if slot.key else None

    def _align(self, node: Node, slots: list[Slot], value: Any) -> Alignment:
        old = [Member(self._name(one), data_of(one.value.alias_of or one.value, self._made)) for one in slots]
        new = members_of(value)
        if node.is_list:
            return align_list(old, new)
        supplied = {name for one in node.merged() for name in one.pairs()}
        if lost := supplied - {member.name for member in new}:
            raise UnpatchableError(
                f"{self._tree.path}: {min(lost)} is merged in with <<, and cannot be removed"
            )
        inherited = {name: node.pairs()[name][1] for name in supplied - {member.name for member in old}}
        overrides = [
            one
            for one in new
            if one.name in inherited and not is_same(data_of(inherited[one.name], self._made), one.value)
        ]
        alignment = align_mapping(old, [one for one in new if one.name not in inherited] + overrides)
        merges = {index: old[index] for index, slot in enumerate(slots) if slot.key and slot.key.is_merge_key}
        alignment.kept.update(merges)
        if 0 in merges and -1 in alignment.added:
            alignment.added[0] = alignment.added.pop(-1)
        return alignment

    def _has_a_line_for_each(self, slots: list[Slot]) -> bool:
        lines, closer = self._lines, slots[0].holder.end - 1
        starts = [*(slot.start for slot in slots), closer]
        commas = [(slot.value.end, lines.next_token(slot.value.end)) for slot in slots]
        return all(map(lines.opens_line, starts)) and not any(
            lines.are_apart(end, comma) for end, comma in commas if comma != closer
        )

    def _change_lines(self, run: _Run, slots: list[Slot]) -> None:
        lines, first = self._lines, slots[0]
        margin = lines.margin(first.start)
        is_airy = len(slots) > 1 and all(
            lines.has_blank_line_after(lines.end(s.value.end)) for s in slots[:-1]
        )
        new = self._new_lines(run, slots, is_airy=is_airy)
        removed = run.removed
        if new and removed:
            self._changes.add(
                removed[0].start,
                lines.end(removed[0].value.end),
                new[0] + self._changes.below(new[1:], margin),
            )
            removed = removed[1:]
        elif new and run.before:
            end = lines.end_with_comments(run.before.value.end, margin)
            self._changes.add(end, end, self._changes.below([""] * is_airy + new, margin))
        elif new:
            below = self._changes.below(new[1:] + [""] * is_airy, margin)
            self._changes.add(first.start, first.start, new[0] + below + self._tree.text.newline + margin)
        elif not lines.opens_line(first.start) and removed[0] is first:
            # What follows moves up behind the dash.
            self._changes.add(first.start, lines.next_character(lines.end(removed[-1].value.end)), "")
            return
        for slot in removed:
            start, end = lines.previous_end(slot.start), lines.end(slot.value.end)
            if is_airy and (run.before or new) and lines.has_blank_line_after(lines.previous_end(start)):
                start = lines.previous_end(start)
            self._changes.add(start, end, "")

    def _new_lines(self, run: _Run, slots: list[Slot], *, is_airy: bool) -> list[str]:
        """Spell a run's new members, and in brackets put right the comma before them."""
        holder, style = slots[0].holder, self._style
        quotes, siblings = Quotes.among(holder), [slot.value for slot in slots]
        has_last_comma = self._source.startswith(",", self._lines.next_token(slots[-1].value.end))
        ends_bare = holder.is_flow and run.after is None and not has_last_comma
        spell = style.flow_member if holder.is_flow else style.block_member
        new: list[str] = []
        for member in run.added:
            new += [""] * (is_airy and bool(new))
            new += spell(member, quotes, is_spread=style.is_spread_among(siblings, member.value))
            new[-1] += "," if holder.is_flow else ""
        if ends_bare and new:
            new[-1] = new[-1].removesuffix(",")
        if ends_bare and run.before and not run.removed:
            self._changes.add(run.before.value.end, run.before.value.end, ",")
        elif ends_bare and run.before and not new:
            comma = self._lines.next_token(run.before.value.end)
            self._changes.add(comma, comma + 1, "")
        return new

    def _change_in_line(self, run: _Run, slots: list[Slot]) -> None:
        comma, quotes = self._style.comma, Quotes.among(slots[0].holder)
        if len(slots) > 1 and re.fullmatch(
            r"\s*,\s*", gap := self._source[slots[0].value.end : slots[1].start]
        ):
            comma = gap
        text = comma.join(self._style.flow_member(one, quotes, is_spread=False)[0] for one in run.added)
        if run.removed:
            start, end = run.removed[0].start, run.removed[-1].value.end
            if not text and run.after:
                end = run.after.start
            elif not text and run.before:
                start = run.before.value.end
            if (
                "#"
                in self._source[start : run.removed[0].start] + self._source[run.removed[-1].value.end : end]
            ):
                raise UnpatchableError(f"{self._tree.path} would lose a comment by the change")
            self._changes.add(start, end, text)
        elif run.before:
            self._changes.add(run.before.value.end, run.before.value.end, comma + text)
        else:
            self._changes.add(slots[0].start, slots[0].start, text + comma)


def _runs(slots: list[Slot], alignment: Alignment) -> Iterator[_Run]:
    last = -1
    for index in [*sorted(alignment.kept), len(slots)]:
        removed, added = slots[last + 1 : index], alignment.added.get(last, [])
        if removed or added:
            yield _Run(
                slots[last] if last >= 0 else None, removed, added, next(iter(slots[index : index + 1]), None)
            )
        last = index
