"""The steps of SQL that is written as text, in any language and dialect.

It is read by its keywords, since a program's text has gaps and placeholders that no parser accepts.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from unwind_analysis.evaluate.values import GAP, Choice, Unknown, Value, text_of
from unwind_analysis.flows.spelling import UNKNOWN
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.shapes.steps import Step

# The spelled arguments of a statement, in order or by name.
Parameters = Sequence[str] | Mapping[str, str]

_LONGEST = 20_000
# A string or a placeholder is set aside, and its number stands between two of these.
_MARK = "\1"
_ASIDE = re.compile(
    r"--[^\n]*|/\*.*?\*/|'(?P<string>(?:[^']|'')*)'"
    r"|[$?](?P<number>\d{1,4})|(?P<next>\?|%s)|(?:%\(|[#$]\{|(?<![:\w])[:@$])(?P<name>\w[\w.]*)(?:\)s|\})?",
    re.DOTALL,
)
_PART = r"(?:[\w\0$]+|\"[^\"]+\"|`[^`]+`|\[[^\]]+\])"
_TABLE = rf"(?:ONLY )?(?:{_PART}\.)*(?P<table>{_PART})"
_STATEMENT = re.compile(r"(?i)[ (]*(SELECT|INSERT|UPDATE .* SET|DELETE|WITH|REPLACE|MERGE|TRUNCATE)\b")
_WRITES = (
    ("create", re.compile(rf"(?i)\bINSERT (?:OR (?!REPLACE)\w+ |IGNORE )?INTO {_TABLE}")),
    ("upsert", re.compile(rf"(?i)\b(?:REPLACE|MERGE) INTO {_TABLE}")),
    ("update", re.compile(rf"(?i)(?:^|[()] ?)UPDATE (?:OR \w+ |IGNORE )?{_TABLE}")),
    ("delete", re.compile(rf"(?i)(?:\bDELETE (?:\w+ )?FROM|^TRUNCATE(?: TABLE)?) {_TABLE}")),
)
_SOURCE = re.compile(rf"(?i)(?<!DISTINCT )\b(?:FROM|JOIN|USING) {_TABLE}(?![\w.]| ?\()")
_ALSO = re.compile(rf"(?i)(?: AS)?(?: \w+)? ?, ?{_TABLE}(?![\w.]| ?\()")
_FUNCTION_WITH_FROM = re.compile(r"(?i)\b(EXTRACT|SUBSTRING|TRIM|OVERLAY) ?\([^()]*?\bFROM\b")
_COMMON_TABLE = re.compile(rf"(?i)({_PART}) ?(?:\([^()]*\))? AS (?:(?:NOT )?MATERIALIZED )?\(")
_UPSERT = re.compile(r"(?i)\b(DO|DUPLICATE KEY) UPDATE\b")
_INSERTED = re.compile(r"(?i) ?\(([^()]*)\) ?VALUES ?\((.*)")
_CLAUSE = re.compile(r"(?i)[()]|\b(SET|WHERE|FROM|GROUP BY|ORDER BY|LIMIT|RETURNING|UNION|FOR|ON CONFLICT)\b")
_NEUTRAL = (
    (r"\bIS NOT NULL\b", "!= null"),
    (r"\bIS NULL\b", "== null"),
    (r" ?<> ?", " != "),
    (r" ?(?<![<>!=])=(?!=) ?", " == "),
    (r"[\"`]", ""),
)
_WORDS = re.compile(r"\b(AND|OR|NOT|IN|NULL|TRUE|FALSE|LIKE|ILIKE|BETWEEN)\b")


def add_sql(tracer: Tracer, statement: Value | None, parameters: Parameters = ()) -> Step | None:
    """Add the steps of a statement but the last, which an `Effect` returns. `BEGIN` opens a transaction."""
    texts = sql_texts(statement)
    for word in {text.strip(" \n;").upper().partition(" ")[0] for text in texts}:
        if word in ("BEGIN", "START"):
            tracer.open(Step("transaction"))
        elif word in ("COMMIT", "END"):
            tracer.close("transaction")
    steps = {
        (one.kind, one.entity, one.action): one for text in texts for one in steps_of_sql(text, parameters)
    }
    for step in [*steps.values()][:-1]:
        tracer.add(step)
    return next(reversed(steps.values()), None)


def sql_texts(value: Value | None) -> list[str]:
    """Give each text that a value may be, with a `GAP` for what is not known of it."""
    if isinstance(value, Choice):
        return [text for _, option in value.options for text in sql_texts(option)]
    text = value.text if isinstance(value, Unknown) else text_of(value)
    return [text] if text else []


def steps_of_sql(text: str, parameters: Parameters = ()) -> list[Step]:
    """Give the reads of each statement and then its writes. Text that is not SQL has none."""
    aside: list[str] = []
    order = count()

    def set_aside(found: re.Match[str]) -> str:
        if found.lastgroup is None:
            return " "
        if found.lastgroup == "string":
            aside.append(json.dumps(found["string"].replace("''", "'").replace(GAP, UNKNOWN)))
        elif isinstance(parameters, Mapping):
            aside.append(parameters.get(found[found.lastgroup]) or found["name"] or UNKNOWN)
        else:
            position = int(found["number"]) - 1 if found["number"] else next(order)
            aside.append(
                parameters[position] if 0 <= position < len(parameters) else found["name"] or UNKNOWN
            )
        return f"{_MARK}{len(aside) - 1}{_MARK}"

    plain = " ".join(_ASIDE.sub(set_aside, text[:_LONGEST].replace(_MARK, " ")).split())
    statements = (one.strip() for one in plain.split(";") if _STATEMENT.match(one))
    return [step for one in statements for step in _steps(_FUNCTION_WITH_FROM.sub(r"\1(", one), aside)]


def _steps(statement: str, aside: list[str]) -> Iterator[Step]:
    writes = [(action, found) for action, pattern in _WRITES for found in pattern.finditer(statement)]
    skipped = {_bare(one) for one in _COMMON_TABLE.findall(statement)} | {"lateral", "dual"}
    targets = {found.start("table") for _, found in writes}
    tables = [_bare(one["table"]) for one in _sources(statement) if one.start("table") not in targets]
    read = [one for one in dict.fromkeys(tables) if one not in skipped and one.lower() not in skipped]
    for table in read:
        is_filtered = table == read[0] and not writes
        where = _clauses(statement).get("WHERE") if is_filtered else None
        yield Step("read", entity=_entity(table), expression=where and _neutral(where, aside))
    for action, found in sorted(writes, key=lambda one: one[1].start()):
        rest = statement[found.end() :]
        clauses = _clauses(rest)
        where = clauses.get("WHERE") if action in ("update", "delete") else None
        yield Step(
            "write",
            entity=_entity(_bare(found["table"])),
            action="upsert" if action == "create" and _UPSERT.search(rest) else action,
            expression=where and _neutral(where, aside),
            values={_bare(name): _neutral(value, aside) for name, value in _assignments(rest, clauses)},
        )


def _sources(statement: str) -> Iterator[re.Match[str]]:
    for first in _SOURCE.finditer(statement):
        found: re.Match[str] | None = first
        while found:
            yield found
            found = _ALSO.match(statement, found.end())


def _clauses(text: str) -> dict[str, str]:
    """Cut a statement at the keywords that are in no brackets, up to a bracket that closes it."""
    clauses: dict[str, str] = {}
    depth, word, start = 0, "", 0
    for token in _CLAUSE.finditer(f"{text})"):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth < 0 or (token[1] and not depth):
            clauses.setdefault(word, text[start : token.start()].strip())
            word, start = token[0].upper(), token.end()
        if depth < 0:
            break
    return clauses


def _assignments(rest: str, clauses: dict[str, str]) -> list[tuple[str, str]]:
    if inserted := _INSERTED.match(rest):
        names, values = _listed(inserted[1]), _listed(_clauses(inserted[2]).get("", ""))
        return list(zip(names, values if len(values) == len(names) else [GAP] * len(names), strict=True))
    pairs = (one.partition("=") for one in _listed(clauses.get("SET", "")))
    return [
        (name.strip().rpartition(".")[2], value) for name, sign, value in pairs if sign and GAP not in name
    ]


def _listed(text: str) -> list[str]:
    parts: list[str] = []
    for piece in text.split(","):
        is_within_brackets = parts and parts[-1].count("(") > parts[-1].count(")")
        parts.append(f"{parts.pop()},{piece}" if is_within_brackets else piece.strip())
    return parts


def _neutral(text: str, aside: list[str]) -> str:
    for pattern, replacement in _NEUTRAL:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    text = " ".join(_WORDS.sub(lambda word: word[0].lower(), text).replace(GAP, UNKNOWN).split())
    return re.sub(rf"{_MARK}(\d+){_MARK}", lambda number: aside[int(number[1])], text)


def _bare(name: str) -> str:
    return name.strip('"`[]').replace(GAP, UNKNOWN)


def _entity(table: str) -> str | None:
    return None if UNKNOWN in table else table
