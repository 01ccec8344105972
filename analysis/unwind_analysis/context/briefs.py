"""Word the briefs: for each audience and capability a page, its data and a form.

Each file ends with a checksum of the rest. Any edit makes the file its editor's, and it is then left alone.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import NamedTuple

from unwind_analysis.context.forms import answer_lines, heading_lines
from unwind_analysis.context.making import by_urgency
from unwind_analysis.context.nodes import GENERAL, slug_of
from unwind_analysis.context.register import data_of, json_bytes
from unwind_model.gaps import FORMAT_VERSION, Audience, Gap, GapKind

BRIEFS_FOLDER = "interviews/briefs"
FORM_SUFFIX = ".form.md"

_AUDIENCES: dict[Audience, str] = {
    "stakeholder": "a stakeholder",
    "developer": "a developer",
    "ops": "operations and support",
    "end-user": "an end user",
    "compliance": "compliance",
}
_PROBES: dict[GapKind, tuple[str, ...]] = {
    "contradiction": ("Which side do callers rely on today?", "Who decides?"),
    "rule": (
        "Is it the law, a contract, a policy or just history?",
        "Who could change it?",
        "Are there exceptions?",
    ),
    "constant": ("Who chose it, and when was it last checked?", "What would go wrong with another value?"),
    "dead-endpoint": (
        "Does a partner, a script or an old app call it?",
        "Is it needed only once in a while?",
    ),
    "todo": ("Has it caused trouble?", "Does anyone rely on how it works today?"),
    "churn": ("Do the requirements move, or is the code fragile?", "What do people avoid touching?"),
    "single-author": ("What breaks most easily?", "What is done by hand?"),
    "follow-up": ("Who else should be asked?",),
}
_MOST_NAMED = 3
_DIGITS = 12
_BLANK = "0" * _DIGITS
_CHECKSUM = re.compile(
    rf'(?<=Checksum: )\w{{{_DIGITS}}}(?= -->\s*\Z)|(?<="checksum": ")\w{{{_DIGITS}}}(?="\s*}}\s*\Z)'
)
_SEAL = f"<!-- Unwind may replace this file until you edit it. Checksum: {_BLANK} -->"


class Briefs(NamedTuple):
    """`kept` has the edited files that would have been replaced, and `stale` the unedited ones to remove."""

    files: dict[str, bytes]
    kept: list[str]
    stale: list[str]


def briefs_of(gaps: Iterable[Gap], titles: Mapping[str, str], files: Mapping[str, bytes]) -> Briefs:
    groups = defaultdict(list)
    for gap in by_urgency(gaps):
        groups[stem_of(gap)].append(gap)
    existing = {one: files[one] for one in files if one.startswith(f"{BRIEFS_FOLDER}/")}
    edited = {path: content for path, content in existing.items() if not is_unedited(content)}
    asked = {name for path in edited if path.endswith(FORM_SUFFIX) for name in _ids_in(edited[path])}
    made, kept = dict[str, bytes](), list[str]()
    for stem, own in sorted(groups.items()):
        pages = {f"{stem}.md": _page(own, titles, is_form=False), f"{stem}.json": _data(own, titles)}
        made |= {path: content for path, content in pages.items() if path not in edited}
        kept += (one for one in (*pages, stem + FORM_SUFFIX) if one in edited)
        # What is not on a form that someone has begun goes onto a further one.
        if rest := [one for one in own if one.id not in asked]:
            names = (f"{stem}{f'.{number}' * (number > 1)}{FORM_SUFFIX}" for number in count(1))
            made[next(one for one in names if one not in edited)] = _page(rest, titles, is_form=True)
    return Briefs(made, kept, sorted(existing.keys() - edited.keys() - made.keys()))


def stem_of(gap: Gap) -> str:
    return f"{BRIEFS_FOLDER}/{gap.audience}/{slug_of(gap.capability) or GENERAL}"


def is_unedited(content: bytes) -> bool:
    text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    return bool(_CHECKSUM.search(text)) and _sealed(text) == text.encode()


def _sealed(text: str) -> bytes:
    checksum = hashlib.sha256(_CHECKSUM.sub(_BLANK, text).encode(errors="replace")).hexdigest()
    return _CHECKSUM.sub(checksum[:_DIGITS], text).encode(errors="replace")


def _ids_in(form: bytes) -> list[str]:
    return re.findall(r"Gap: ([\w-]+)", form.replace(b"\0", b"").decode(errors="replace"))


def _data(gaps: list[Gap], titles: Mapping[str, str]) -> bytes:
    left_out = ("fingerprint", "status", "answers", "audience", "capability")
    questions = [
        {key: part for key, part in data_of(gap).items() if key not in left_out}
        | {"about": [titles.get(one, one) for one in gap.nodes], "probes": _PROBES[gap.kind]}
        for gap in gaps
    ]
    about = {"audience": gaps[0].audience, "capability": gaps[0].capability, "people": _people(gaps)}
    data = {"formatVersion": FORMAT_VERSION, **about, "gaps": questions, "checksum": _BLANK}
    return _sealed(json_bytes(data).decode())


def _page(gaps: list[Gap], titles: Mapping[str, str], *, is_form: bool) -> bytes:
    audience = gaps[0].audience
    lines = [f"# {_plain(gaps[0].capability).capitalize()}: questions for {_AUDIENCES[audience]}", ""]
    lines += [
        "The code shows what this system does, but not why. Your answers decide what a rebuild keeps.",
        "",
    ]
    if is_form:
        lines += heading_lines(audience)
    elif people := _people(gaps):
        lead = "Who may know" if audience == "developer" else "Developers who may know whom to ask"
        lines += [f"{lead}: {_plain(', '.join(people))}.", ""]
    for number, gap in enumerate(gaps, 1):
        about = _about(gap, titles)
        lines += [f"## Question {number}: {_plain(gap.question)}", ""]
        lines += [f"Gap: {gap.id} ({gap.kind}, {gap.priority} priority{f', on {about}' * bool(about)})", ""]
        lines += _evidence(gap)
        lines += answer_lines(gap, about) if is_form else [f"Ask further: {' '.join(_PROBES[gap.kind])}", ""]
    return _sealed("\n".join([*lines, _SEAL, ""]))


def _evidence(gap: Gap) -> Iterator[str]:
    for one in gap.evidence:
        place = ":".join(map(str, filter(None, (one.file, one.line))))
        yield from (f"> {_plain(f'{place}: ' * bool(place) + one.note)}", "")
        if one.quote:
            fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", one.quote)))
            yield from (fence, " ".join(one.quote.split()), fence, "")


def _about(gap: Gap, titles: Mapping[str, str]) -> str:
    names = list(dict.fromkeys(titles.get(one, one) for one in gap.nodes))
    rest = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    return _plain(", ".join(names[:_MOST_NAMED])) + rest


def _people(gaps: list[Gap]) -> list[str]:
    return list(dict.fromkeys(name for gap in gaps for name in gap.people))[:_MOST_NAMED]


def _plain(text: str) -> str:
    """Keep a project's or a person's text on one line and free of markup, but for spans of code."""
    parts = re.split(
        r"(`[^`]+`)(?!`)", " ".join("".join(c if c.isprintable() else " " for c in text).split())
    )
    markup = r"[\\`*\[\]<>&~]|(?<![^\W_])_|_(?![^\W_])"
    return "".join(one if at % 2 else re.sub(markup, r"\\\g<0>", one) for at, one in enumerate(parts))
