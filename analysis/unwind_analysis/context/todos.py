"""Find the TODO, FIXME and HACK comments in the files that the Spec's nodes run."""

import re
from collections.abc import Iterator
from posixpath import basename

from unwind_analysis.context.making import Finding
from unwind_analysis.context.nodes import Nodes
from unwind_analysis.context.sources import MARKER, Source, Sources, quotable
from unwind_model.gaps import GapEvidence, GapPriority

_ANY_MARKER = re.compile(rb"(?i)todo|fixme|hack|xxx")
_MOST_LINES = 4
_URL = re.compile(r"\w+://\S+")
# These are about the code's form, which a rebuild does not inherit.
_UPKEEP = re.compile(
    r"(?i)\b(refactor\w*|rename|clean\w*|tidy|move|extract|simplif\w+|dedup\w*|duplicat\w+|typing|types?|mypy"
    r"|lint\w*|docs?|document\w*|tests|testing|logging|import\w*|optimi[sz]\w+|performance|efficient\w*|slow"
    r"|cache|ugly|nicer|elegant\w*|deprecat\w+|upgrade|translat\w+|i18n|reuse|dry|magic|bulk|better|best)\b"
)
_RISK = re.compile(
    r"(?i)\b((in)?secur\w+|permissions?|authori[sz]\w+|unsafe|race|bug\w*|wrong\w*|incorrect\w*|broken|leaks?"
    r"|hard-?coded|not (yet )?implemented|belongs?|(user|owner|access|role) check"
    r"|(check|validate|verify|ensure) (if |that |whether )?(the |this )?"
    r"(user|owner|caller|input|amount|payment))\b"
)
_BEHAVIOUR = re.compile(
    r"(?i)\b(should(n't)?|must|support|handle|allow\w*|missing|check|valid\w+|verify|limit\w*|only|fails?"
    r"|errors?|temporar\w+|for now|workaround|implement|send|notify|store|delete\w*)\b|\?"
)


def todos(nodes: Nodes, sources: Sources) -> Iterator[Finding]:
    for path in sorted(nodes.lines):
        text = sources.texts.get(path)
        source = sources.get(path) if text and _ANY_MARKER.search(text.data) else None
        for line, comment in source.comments.items() if source else ():
            if source and (marker := MARKER.search(comment.text)):
                yield _finding(path, line, (marker[1] or marker[2]).upper(), source, nodes)


def _finding(path: str, line: int, marker: str, source: Source, nodes: Nodes) -> Finding:
    said, owners = _whole(source, line), _owners(source, line, nodes.lines[path])
    below = source.declaration_below(line)
    where = source.name_at(below.start or line) or (nodes.titles[owners[-1]] if owners else basename(path))
    asked = (
        "work around, and is that still needed"
        if marker == "HACK"
        else "leave open, and must a rebuild settle it"
    )
    return Finding(
        kind="todo",
        what=" ".join(said.lower().split()),
        where=where,
        priority=_priority(marker, said),
        audience="developer",
        subject=f"the {marker} in {where}",
        question=f"What does the {marker} in {where} {asked}?",
        nodes=owners,
        evidence=(
            GapEvidence(
                note=f"A {marker} comment.", file=path, line=line, quote=quotable(said, is_prose=True)
            ),
        ),
    )


def _whole(source: Source, line: int) -> str:
    parts = [source.comments[line].text]
    for following in map(source.comments.get, range(line + 1, line + _MOST_LINES)):
        if not (following and following.stands_alone and following.text) or MARKER.search(following.text):
            break
        parts.append(following.text)
    return " ".join(parts)


def _owners(source: Source, line: int, lines: dict[int, set[str]]) -> tuple[str, ...]:
    """A comment belongs to the statement below it, or else to the innermost function that some node runs."""
    scopes = [source.declaration_below(line), *list(source.scopes(line))[:2]]
    for scope in scopes:
        if found := {name for one in scope for name in lines.get(one, ())}:
            # An entity's methods run for many nodes, of which a comment on its fields does not speak.
            entities = {one for one in found if one.startswith(("table:", "entity:"))}
            return tuple(sorted(entities or found))
    return ()


def _priority(marker: str, said: str) -> GapPriority:
    words = _URL.sub("", said)
    if _UPKEEP.search(words):
        return "medium" if _RISK.search(words) else "low"
    if _RISK.search(words) or marker == "HACK":
        return "high"
    return "medium" if marker == "FIXME" or _BEHAVIOUR.search(words) else "low"
