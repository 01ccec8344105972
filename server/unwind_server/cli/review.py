"""`unwind review`: list what a person should look at, and store what they decide."""

import json
import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

from unwind_analysis.analysis import Analysis
from unwind_analysis.review.decisions import Decided, Decisions, decided
from unwind_analysis.review.nodes import RefusalError
from unwind_analysis.review.queue import Entry, Review
from unwind_analysis.saved.finding import find_saved
from unwind_analysis.saved.reading import Saved, SavedError
from unwind_analysis.text import Span
from unwind_model.spec import Decision
from unwind_model.wording import counted
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines, print_text, write_file
from unwind_server.cli.session import analyse
from unwind_server.saving.deciding import decide

Result = TypeVar("Result")

_NOUNS = {"conflict": "conflict", "difference": "plausible difference", "weak": "weak fact"}


def list_items(folder: Path, kind: str | None, *, as_json: bool) -> None:
    catalog = analyse(folder).catalog
    analysis = catalog.analysis
    entries = [one for one in Review(catalog, _saved(analysis)).entries() if kind in (None, one.item.kind)]
    if as_json:
        _print_json([_entry_data(one, analysis) for one in entries])
    elif entries:
        counts = Counter[str](one.item.kind for one in entries)
        summary = ", ".join(counted(counts[name], noun) for name, noun in _NOUNS.items() if name in counts)
        where = f" {shlex.quote(str(folder))}" * (folder != Path())
        advice = f'To confirm one: unwind review{where} --confirm {entries[0].id} --reason "…"'
        print_lines(
            [*(line for one in entries for line in _entry_lines(one, analysis)), f"{summary}.", advice]
        )
    else:
        print_lines(["Nothing to review."])


def list_decided(folder: Path, *, as_json: bool) -> None:
    catalog = analyse(folder).catalog
    saved = _saved(catalog.analysis)
    listed = list(decided(catalog, saved)) if saved else []
    if as_json:
        _print_json([_decided_data(one, catalog.analysis) for one in listed])
        return
    lines = []
    for one in listed:
        source = ", ".join(filter(None, (one.origin, one.date)))
        lines += [f"{one.decision}: {one.title} [{one.id}]", f"    {one.reason or 'No reason is given.'}"]
        lines[-1] += f" ({source})" * bool(source)
    print_lines(lines or ["Nothing has been decided."])


def store(
    folder: Path,
    confirm: list[str],
    verdict: str | None,
    nodes: list[str],
    withdraw: list[str],
    reason: str | None,
    origin: str,
) -> None:
    if bool(verdict) != bool(nodes):
        raise UsageError("--verdict and --node go together")
    if sum(map(bool, (confirm, nodes, withdraw))) != 1:
        raise UsageError("give one of --confirm, --verdict and --withdraw")
    if not withdraw and not (reason or "").strip():
        raise UsageError("give a --reason; it is stored with the decision")

    def act(decisions: Decisions) -> list[str]:
        return [
            *(decisions.confirm(one, reason or "") for one in dict.fromkeys(confirm)),
            *(
                decisions.give_verdict(one, cast(Decision, verdict), reason or "")
                for one in dict.fromkeys(nodes)
            ),
            *map(decisions.withdraw, dict.fromkeys(withdraw)),
        ]

    session = analyse(folder)
    change = _or_refuse(lambda: decide(session.catalog, lambda: session.files, act, origin))
    write_file(change.file, change.text, keeps_encoding=True)
    print_lines(change.done)
    if change.notice:
        note(change.notice)


def _saved(analysis: Analysis) -> Saved | None:
    return _or_refuse(lambda: find_saved(analysis))


def _or_refuse(work: Callable[[], Result]) -> Result:
    try:
        return work()
    except (RefusalError, SavedError) as error:
        raise UsageError(str(error)) from error


def _entry_lines(entry: Entry, analysis: Analysis) -> Iterator[str]:
    item = entry.item
    title = f"{item.kind}: {item.title}{item.reach}"
    yield f"{entry.id}  {item.confidence:.2f}  {title}  {analysis.where(item.span)}"
    yield f"    {entry.message}"


def _entry_data(entry: Entry, analysis: Analysis) -> dict[str, Any]:
    item = entry.item
    return {
        "id": entry.id,
        "kind": item.kind,
        "confidence": item.confidence,
        "subject": item.title,
        "message": entry.message,
        **_place(item.span, analysis),
        "endpoints": list(dict.fromkeys(one.title for one in item.routes)),
    }


def _decided_data(one: Decided, analysis: Analysis) -> dict[str, Any]:
    said = {"reason": one.reason, "origin": one.origin, "date": one.date}
    return {
        "id": one.id,
        "decision": one.decision,
        "subject": one.title,
        **said,
        **_place(one.span, analysis),
    }


def _place(span: Span | None, analysis: Analysis) -> dict[str, Any]:
    return {"path": span and span.path, "line": span and analysis.line(span)}


def _print_json(listed: list[dict[str, Any]]) -> None:
    print_text(json.dumps(listed, indent=2) + "\n")
