"""Read a file of answers, in JSON or YAML. A form's answers are checked here too."""

import difflib
import re
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any, NamedTuple, get_args

from unwind_analysis.drift.tree import Node, Tree, TreeError, data_of, parse_tree
from unwind_analysis.review.items import digest_of
from unwind_analysis.text import Text
from unwind_model.gaps import FORMAT_VERSION, Answer, Audience
from unwind_model.spec import Decision, Priority

_SHARED_KEYS = ("role", "date", "by")
_KEYS = (*_SHARED_KEYS, "gap", "answer", "verdict", "priority", "scenario", "followUp", "followUpAudience")
_DATE = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[Tt ]\d.*)?")
_LONGEST_ROLE = 60


class AnswerError(Exception):
    """As text it is `FILE:LINE: CAUSE`."""


class Given(NamedTuple):
    """An answer to the gap with the id `gap`. `where` is its file and line."""

    gap: str
    answer: Answer
    where: str


class Said(NamedTuple):
    value: Any
    line: int


def read_answers(path: str, text: Text) -> list[Given]:
    """It raises AnswerError."""
    try:
        tree = parse_tree(path, text)
    except TreeError as error:
        raise AnswerError(f"{path}:{text.line_of(error.offset) + 1}: {error}") from error
    top, shared = tree.root, {}
    listed = top if top.is_list else top.get("answers")
    if not top.is_list and not top.get("gap"):
        shared = dict(_entries(tree, top, (*_SHARED_KEYS, "formatVersion", "answers")))
        if (version := shared.get("formatVersion")) and version.value not in ("1", "1.0"):
            cause = f"it has the format {version.value}, and this Unwind reads {FORMAT_VERSION}"
            raise AnswerError(f"{path}:{version.line}: {cause}")
        if listed is None or not (listed.is_list or listed.is_null):
            raise AnswerError(f"{path}:{_line(tree, listed or top)}: it needs a list of `answers`")
    found = (
        given(shared | dict(_entries(tree, one, _KEYS)), path, _line(tree, one))
        for one in (listed.items if listed else [top])
    )
    return [one for one in found if one]


def given(said: Mapping[str, Said], path: str, line: int) -> Given | None:
    """Return None if nothing is said. An answer's id comes from what it says, so it counts only once."""

    def fault(key: str, cause: str) -> AnswerError:
        return AnswerError(f"{path}:{said[key].line if key in said else line}: {cause}")

    def words(key: str) -> str | None:
        value = said[key].value if key in said else ""
        if not isinstance(value, str):
            raise fault(key, f"{key} should be a text")
        return unicodedata.normalize("NFC", value).strip() or None

    def choice(key: str, choices: tuple[str, ...]) -> str | None:
        word = words(key)
        found = next((one for one in choices if _folded(one) == _folded(word or "")), None)
        if word and not found:
            raise fault(key, f"{key} is {word!r}, and should be one of {', '.join(choices)}")
        return found

    gap, scenario = words("gap"), said["scenario"].value if "scenario" in said else None
    if not gap:
        raise fault("gap", "the answer names no `gap`")
    if not isinstance(scenario, dict):
        scenario = {"description": own} if (own := words("scenario")) else None
    content = {
        "text": words("answer"),
        "verdict": choice("verdict", get_args(Decision)),
        "priority": choice("priority", get_args(Priority)),
        "scenario": scenario,
        "followUp": words("followUp"),
    }
    if not any(content.values()):
        return None
    role = "-".join(re.findall(r"\w+", unicodedata.normalize("NFKC", words("role") or "").lower()))[
        :_LONGEST_ROLE
    ]
    if not role:
        raise fault("role", f"the answer to {gap} needs the role of who gave it, such as finance")
    day = _day(written) if (written := words("date")) else None
    if written and not day:
        raise fault("date", f"the date is {written!r}; write it as YEAR-MONTH-DAY, such as 2026-11-02")
    content |= {"followUpAudience": choice("followUpAudience", get_args(Audience)), "by": words("by")}
    stated = {key: part for key, part in content.items() if part} | {"role": role}
    marks = {key: part.split() if isinstance(part, str) else part for key, part in stated.items()}
    stamp = {"id": digest_of((gap.lower(), day, marks)), "date": day or date.today().isoformat()}
    return Given(gap.lower(), Answer.model_validate(stamp | stated), f"{path}:{line}")


def _entries(tree: Tree, node: Node, keys: tuple[str, ...]) -> Iterator[tuple[str, Said]]:
    """A scalar stays the text that it is, so that `no` and `1.10` are answers too."""
    if node.entries is None:
        raise AnswerError(f"{tree.path}:{_line(tree, node)}: this should have keys, such as `{keys[-1]}`")
    for name, (key, value) in node.entries.items():
        where = f"{tree.path}:{_line(tree, key)}"
        if name not in keys and not name.startswith(("x-", "$")):
            hint = "".join(f"; did you mean {one}?" for one in difflib.get_close_matches(name, keys, 1))
            raise AnswerError(f"{where}: {name} is no known key{hint}")
        if name in keys and not value.is_null:
            yield name, Said(_data(value) if value.text is None else value.text, _line(tree, value))


def _data(node: Node) -> Any:
    # In a scenario's `count`, the sign of `+1` means a change.
    pending = [node]
    for one in pending:
        if (count := one.get("count")) and (count.text or "").startswith(("+", "-")):
            count.is_string = True
        pending += (inner for inner in one.written if inner.alias_of is None)
    return data_of(node)


def _line(tree: Tree, node: Node) -> int:
    return tree.text.line_of(tree.offset(node.start)) + 1


def _folded(word: str) -> str:
    return re.sub(r"[\W_]", "", word).lower()


def _day(written: str) -> str | None:
    found = _DATE.fullmatch(written)
    try:
        return date(*map(int, found.groups())).isoformat() if found else None
    except ValueError:
        return None
