"""The checkbox form: the lines that take an answer, and how a filled one is read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from unwind_analysis.context.answers import AnswerError, Given, Said, given
from unwind_analysis.text import Text
from unwind_model.gaps import Gap

# Each box's key and value in an answer, and its words.
_BOXES = {
    "Keep": ("verdict", "keep", "a rebuild must do the same"),
    "Change": ("verdict", "fix-in-rebuild", "it is needed, but is wrong as it is"),
    "Drop": ("verdict", "drop", "a rebuild can leave it out"),
    "MUST": ("priority", "MUST", "essential"),
    "SHOULD": ("priority", "SHOULD", "useful, but it could follow later"),
    "DON'T": ("priority", "DONT", "not needed at all"),
}
_FIELDS = {
    "role": "role",
    "name": "by",
    "date": "date",
    "answer": "answer",
    "example to test": "scenario",
    "still to ask": "followUp",
}
_ON_VERDICT = "What should a rebuild do with this?"
_ON_PRIORITY = "How much does all of it matter"
_GAP = re.compile(r"(?i)[\s*_]*gap:[\s*_`]*(gap-\w+|[\w-]+(?=\s\())")
_BOX = re.compile(r"\s*(?:[-*+]\s*)?(?:\\?\[([^\]\\]{0,3})\\?\]|([☐☑☒✅]))\s*(.*)")
_FIELD = re.compile(rf"(?i)[\s*_]*({'|'.join(_FIELDS)})(?: \([^)]*\))?[*_]*\s*:(?:\*\*|__)?(.*)")
_HEADING = re.compile(r"(#{1,3} +)?Question \d+:")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_SEAL = re.compile(r"\s*<!-- Unwind .*-->\s*")


def heading_lines(audience: str) -> list[str]:
    advice = (
        "Put an x into a box, and write after a label for as many lines as you like. Skip what you do not "
        "know. A change of priority needs your reason as the answer."
    )
    return [advice, "", f"Role: {audience}", "", "Name:", "", "Date (YYYY-MM-DD):", ""]


def answer_lines(gap: Gap, about: str) -> Iterator[str]:
    """`about` names the gap's nodes, in Markdown."""
    asked = {"verdict": _ON_VERDICT, "priority": f"{_ON_PRIORITY}: {about}?"}
    for key in asked if gap.kind not in ("churn", "single-author") else ():
        if key == "verdict" or gap.nodes:
            boxes = (f"- [ ] {name}: {words}" for name, (own, _, words) in _BOXES.items() if own == key)
            yield from (asked[key], "", *boxes, "")
    yield from ("Answer:", "", "Example to test:", "", "Still to ask:", "")


def is_form(text: Text) -> bool:
    return any(map(_GAP.match, text.data.decode(errors="replace").splitlines()))


@dataclass
class _Part:
    """The head of a form, or one question. `open_key` takes the lines that follow."""

    line: int
    said: dict[str, Said] = field(default_factory=dict)
    open_key: str | None = None

    def add(self, key: str, words: str, line: int) -> None:
        first = self.said.get(key)
        if first:
            self.said[key] = Said(f"{first.value}\n{words.strip()}", first.line)
        elif words.strip():
            self.said[key] = Said(words.strip(), line)


def read_form(path: str, text: Text) -> list[Given]:
    """It raises AnswerError. Whatever is written below a question is part of its answer."""
    parts, fence, is_asking = [_Part(1)], None, False
    is_markdown = bool(re.search(rb"#\W+Question", text.data))
    lines = re.split(r"\r\n|\r|\n", text.data.decode(errors="replace").replace("\xa0", " "))
    for number, line in enumerate(lines, 1):
        part, mark = parts[-1], _FENCE.match(line)
        if fence or (mark and not part.open_key):
            # It is quoted code, which may look like anything.
            fence = (None if line.strip() == fence else fence) if fence else mark and mark[1]
        elif _HEADING.match(line):
            part.open_key, is_asking = None, True
        elif gap := _GAP.match(line):
            parts.append(_Part(number, {"gap": Said(gap[1], number)}))
            is_asking = False
        elif line.startswith(">") and not part.open_key:
            continue
        elif is_asking and (_BOX.match(line) or _FIELD.match(line)):
            raise AnswerError(f"{path}:{number}: this question has lost its line `Gap: ID`")
        elif not is_asking and not _SEAL.fullmatch(line):
            _read_line(part, line, path, number, is_markdown=is_markdown)
    found = (given(parts[0].said | one.said, path, one.line) for one in parts[1:])
    return [one for one in found if one]


def _read_line(part: _Part, line: str, path: str, number: int, *, is_markdown: bool) -> None:
    """Where a form has lost its markup, its evidence looks like any text, so only its labels count."""
    is_question = "gap" in part.said
    box, labelled = _BOX.match(line), _FIELD.match(line)
    name = re.match(r"[*_]*([\w']*)", box[3].replace("\u2019", "'")) if box else None
    label = next((one for one in _BOXES if name and one.lower() == name[1].lower()), None)
    if box and name and label:
        key, value, words = _BOXES[label]
        if (box[1] or box[2] or "").strip() not in ("", "☐"):
            if key in part.said:
                cause = f"two boxes are ticked, here and in line {part.said[key].line}; leave one"
                raise AnswerError(f"{path}:{number}: {cause}")
            part.said[key] = Said(value, number)
        part.add("answer", box[3][name.end() :].replace(words, "", 1).lstrip(":*_ .,-"), number)
        part.open_key = "answer"
    elif labelled and (_FIELDS[labelled[1].lower()] in ("role", "by", "date")) != is_question:
        part.open_key = _FIELDS[labelled[1].lower()]
        part.add(part.open_key, labelled[2], number)
    elif line.strip().startswith((_ON_VERDICT, _ON_PRIORITY)):
        part.open_key = "answer"
    elif part.open_key and (is_question or part.open_key not in part.said):
        part.add(part.open_key, line, number)
    elif is_question and is_markdown:
        part.add("answer", line, number)
