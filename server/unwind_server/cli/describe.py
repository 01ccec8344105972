"""`unwind describe`: have the user's model draft operations' rules, and store them in the saved Spec."""

import asyncio
from pathlib import Path
from typing import Any

from unwind_analysis.review.decisions import Decisions
from unwind_analysis.review.nodes import RefusalError
from unwind_analysis.saved.finding import find_saved, is_inside, saved_file
from unwind_analysis.saved.reading import SavedError
from unwind_model.wording import counted
from unwind_play.filling.asking import Asker
from unwind_play.filling.describing import Draft, draft_rule, sources_of, standing_of, store_draft
from unwind_play.filling.log import DecisionLog
from unwind_play.filling.providers import find_provider
from unwind_play.filling.settings import SettingsError
from unwind_play.fills import FillError
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines, write_file
from unwind_server.cli.scanning import require_folder
from unwind_server.cli.session import Session, analyse
from unwind_server.saving.deciding import decide

_LEFT = {"written": "a person wrote its rule", "current": "its source has not changed since its draft"}


def describe_operations(folder: Path, names: list[str], *, again: bool, only_plans: bool) -> None:
    require_folder(folder)
    try:
        asker = None if only_plans else Asker(find_provider(folder), DecisionLog(folder.resolve()))
        session = analyse(folder)
        due = _due(session, names, again=again)
        if asker is None:
            print_lines([*due, f"The source of {counted(len(due), 'operation')} would be sent."])
            return
        drafts: dict[str, Draft] = {}
        try:
            asyncio.run(_draft(due, asker, drafts))
        finally:
            # What was paid for is kept, also after an interrupt.
            stored = _store(session, drafts) if drafts else 0
        print_lines([f"Drafted {stored} of {counted(len(due), 'rule')}."])
    except (SettingsError, SavedError, RefusalError) as error:
        raise UsageError(str(error)) from error


def _due(session: Session, names: list[str], *, again: bool) -> dict[str, str]:
    """Return the source of each operation that is to be described."""
    root, sources = session.analysis.root, sources_of(session.catalog)
    if not is_inside(saved_file(root), root):
        raise UsageError(f"{saved_file(root)} leads out of the project, so it is not written")
    if unknown := [name for name in names if not any(_is_named(one, name) for one in sources)]:
        raise UsageError(
            f"there is no operation {unknown[0]!r}; `unwind explain` says why a function is none"
        )
    chosen = [one for one in sources if not names or any(_is_named(one, name) for name in names)]
    saved = find_saved(session.analysis)
    if saved is None or not saved.text.data.strip():
        return {one: sources[one] for one in chosen}
    operations, due = _by_id(saved.data), {}
    for identity in chosen:
        if identity not in operations:
            note(f"{identity} is left out, since the saved Spec lacks it: run unwind spec -o {saved.path}")
            continue
        standing = standing_of(operations[identity], sources[identity])
        if standing == "written" or (standing == "current" and not again):
            note(f"{identity} is left as it is: {_LEFT[standing]}")
        else:
            due[identity] = sources[identity]
    return due


async def _draft(due: dict[str, str], asker: Asker, drafts: dict[str, Draft]) -> None:
    for identity, source in due.items():
        try:
            drafts[identity] = await draft_rule(identity, source, asker)
            print_lines([identity, f"    {drafts[identity].rule}"])
        except FillError as error:
            print_lines([identity, f"    not drafted: {error}"])


def _store(session: Session, drafts: dict[str, Draft]) -> int:
    """The saved Spec is read again, since someone may have written a rule meanwhile."""

    def act(decisions: Decisions) -> list[str]:
        operations = _by_id(decisions.data)
        return [one for one in drafts if one in operations and store_draft(operations[one], drafts[one])]

    change = decide(session.catalog, lambda: session.files, act)
    write_file(change.file, change.text, keeps_encoding=True)
    if change.notice:
        note(change.notice)
    return len(change.done)


def _by_id(data: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {str(one.get("id")): one for one in data.get("operations") or () if isinstance(one, dict)}


def _is_named(identity: str, name: str) -> bool:
    return identity == name or identity.endswith((f":{name}", f".{name}"))
