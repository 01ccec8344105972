"""Spell new keys and values as the document around them does."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from unwind_analysis.drift.drafts.alignment import Member, is_collection, members_of
from unwind_analysis.drift.scalars import can_be_plain, literal, quoted
from unwind_analysis.drift.tree import Node, Tree, data_of

# A collection that would be longer than this on one line is spread over several, whatever its siblings do.
_LONGEST_LINE = 100
_NESTED_KEY = re.compile(r"^( *)[^\s#-][^\r\n]*:[ \t]*\r?\n\1( +)[^\s#-]", re.MULTILINE)
_NESTED_ITEM = re.compile(r"^( *)[^\s#-][^\r\n]*:[ \t]*\r?\n\1( *)-\s", re.MULTILINE)
_FIRST_INDENT = re.compile(r"[\r\n]([ \t]+)\S")
_STATUS_KEY = re.compile(r"""[\s{,](['"]?)[1-5]\d\d\1:\s""")


class Quotes(NamedTuple):
    """The quote of new keys, of those that are numbers, and of new strings. None is the document's habit."""

    key: str = ""
    number_key: str | None = None
    value: str = ""

    @classmethod
    def among(cls, node: Node) -> "Quotes":
        keys = () if node.is_list else node.written[::2]
        values = node.written if node.is_list else node.written[1::2]
        numbers = [key.style for key in keys if (key.text or "").isdigit()]
        return cls(_chosen_quote(keys), numbers[-1] if numbers else None, _chosen_quote(values))

    @property
    def inside(self) -> "Quotes":
        """Those of a value's own members. Quoted paths or descriptions say nothing of what is in them."""
        return self._replace(number_key=None) if self.key and self.value else Quotes()


class Style:
    def __init__(self, tree: Tree, *, has_block_scalars: bool) -> None:
        self._source = source = tree.source
        self._has_block_scalars = has_block_scalars
        root = tree.root
        self.is_json = root.is_flow and (
            tree.path.endswith(".json") or all(key.style == '"' for key, _ in root.pairs().values())
        )
        is_tight = self.is_json and re.match(r'\W*"[^"]*":\S', source) is not None
        self.comma = "," if is_tight else ", "
        self._colon = ":" if is_tight else ": "
        self._list_habits: dict[str, bool] = {}

    def key(self, name: str, quotes: Quotes, *, in_flow: bool) -> str:
        if not (name.isascii() and name.isdigit()) or name.startswith("0") or self.is_json:
            return self.scalar(name, quotes.key, in_flow=in_flow)
        quote = self._status_quote if quotes.number_key is None else quotes.number_key
        return quoted(name, quote) if quote else name

    def scalar(self, value: Any, quote: str, *, in_flow: bool) -> str:
        if not isinstance(value, str):
            return literal(value)
        if self.is_json:
            return quoted(value, '"')
        if quote in ("'", '"'):
            return quoted(value, quote)
        return value if can_be_plain(value, in_flow=in_flow) else quoted(value, self._quote)

    def one_line(self, value: Any, quotes: Quotes, *, in_flow: bool) -> str:
        if not is_collection(value):
            return self.scalar(value, quotes.value, in_flow=in_flow)
        inside = quotes.inside
        members = (
            self._label(name, inside) + self.one_line(one, inside, in_flow=True)
            for name, one in members_of(value)
        )
        text = self.comma.join(members)
        if isinstance(value, dict):
            return f"{{{self._padding}{text}{self._padding}}}" if text else "{}"
        return f"[{text}]"

    def flow_member(self, member: Member, quotes: Quotes, *, is_spread: bool) -> list[str]:
        first, *rest = self.flow_value(member, quotes, is_spread=is_spread)
        return [self._label(member.name, quotes) + first, *rest]

    def flow_value(self, member: Member, quotes: Quotes, *, is_spread: bool) -> list[str]:
        """Return the lines of a value in brackets, without the indentation of the line that it starts on."""
        if not is_spread or self._stays_on_its_line(member):
            return [self.one_line(member.value, quotes, in_flow=True)]
        lines: list[str] = []
        for one in members_of(member.value):
            if lines:
                lines[-1] += ","
            lines += [self.step + line for line in self.flow_member(one, quotes.inside, is_spread=True)]
        return ["{", *lines, "}"] if isinstance(member.value, dict) else ["[", *lines, "]"]

    def block_member(self, member: Member, quotes: Quotes, *, is_spread: bool = True) -> list[str]:
        head, lines = self.block_value(member, quotes, is_spread=is_spread)
        label = "-" if member.name is None else f"{self.key(member.name, quotes, in_flow=False)}:"
        return [f"{label} {head}" if head else label, *lines]

    def block_value(self, member: Member, quotes: Quotes, *, is_spread: bool = True) -> tuple[str, list[str]]:
        """Return what follows the colon or the dash, and the lines below, indented from the member."""
        name, value = member
        if isinstance(value, str) and (block := self._block_scalar(value, quotes.value)):
            return block
        if not is_spread or self._stays_on_its_line(member):
            return self.one_line(value, quotes, in_flow=False), []
        lines = [line for one in members_of(value) for line in self.block_member(one, quotes.inside)]
        if name is None:
            return lines[0], [line and f"  {line}" for line in lines[1:]]
        indent = self.step if isinstance(value, dict) else self._item_indent
        return "", [line and indent + line for line in lines]

    def is_spread_among(self, siblings: Sequence[Node], value: Any) -> bool:
        """Say whether a new value takes several lines, which it does unless all like it take one."""
        alike = [one for one in siblings if one.written and one.is_list != isinstance(value, dict)]
        if not alike or not all(
            one.is_flow and "\n" not in self._source[one.start : one.end] for one in alike
        ):
            return True
        return len(self.one_line(value, Quotes(), in_flow=True)) > _LONGEST_LINE

    @cached_property
    def step(self) -> str:
        if self.is_json:
            return match[1] if (match := _FIRST_INDENT.search(self._source)) else "  "
        return match[2] if (match := _NESTED_KEY.search(self._source)) else "  "

    def _label(self, name: str | None, quotes: Quotes) -> str:
        return "" if name is None else self.key(name, quotes, in_flow=True) + self._colon

    def _stays_on_its_line(self, member: Member) -> bool:
        """Scalars do, and a list of them where the document writes that key's lists so."""
        name, value = member
        if not is_collection(value) or not value:
            return True
        if name is None or isinstance(value, dict) or any(map(is_collection, value)):
            return False
        if name not in self._list_habits:
            starts = re.findall(rf'{re.escape(name)}"?: ?(?:(\[ ?[^\s\]])|\[?\r?\n\s*[-"])', self._source)
            self._list_habits[name] = 2 * sum(map(bool, starts)) > len(starts)
        return self._list_habits[name] and len(str(value)) <= _LONGEST_LINE

    def _block_scalar(self, text: str, style: str) -> tuple[str, list[str]] | None:
        lines = text.removesuffix("\n").split("\n")
        is_wanted = style in ("|", ">") or (len(lines) > 1 and not style)
        is_simple = all(line.isprintable() and not line.endswith(" ") for line in lines)
        if not (self._has_block_scalars and is_wanted and is_simple and lines[0][:1].strip() and lines[-1]):
            return None
        header = (">" if style == ">" and len(lines) == 1 else "|") + ("" if text.endswith("\n") else "-")
        return header, [line and self.step + line for line in lines]

    @cached_property
    def _item_indent(self) -> str:
        return match[2] if (match := _NESTED_ITEM.search(self._source)) else self.step

    @cached_property
    def _quote(self) -> str:
        return "'" if self._source.count(": '") > self._source.count(': "') else '"'

    @cached_property
    def _status_quote(self) -> str:
        return match[1] if (match := _STATUS_KEY.search(self._source)) else self._quote

    @cached_property
    def _padding(self) -> str:
        return " " if len(re.findall(r": \{[^\s}]", self._source)) < self._source.count(": { ") else ""


def _chosen_quote(nodes: Sequence[Node]) -> str:
    """Return the style that most of these strings have where they had a choice."""
    strings = [node for node in nodes if node.text is not None and isinstance(data_of(node), str)]
    styles = Counter(one.style for one in strings if not one.style or can_be_plain(one.text or ""))
    return next((style for style, _ in styles.most_common() if style in ("", "'", '"')), "")
