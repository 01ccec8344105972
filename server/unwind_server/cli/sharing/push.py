"""`unwind push`."""

from pathlib import Path

from unwind_model.hub import blob_id
from unwind_model.wording import counted
from unwind_server.artifacts.paths import is_spec
from unwind_server.artifacts.policy import Refusal
from unwind_server.artifacts.secrets import MARKER, secrets_in
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines
from unwind_server.cli.sharing.wording import both_sides, clash_lines, listed, note_rewinding
from unwind_server.sync.checkout import Checkout, open_checkout
from unwind_server.sync.choosing import chooser, named_paths
from unwind_server.sync.comparing import Entry
from unwind_server.sync.errors import RefusedError
from unwind_server.sync.pulling import show_theirs
from unwind_server.sync.pushing import Plan, plan_push, send

_LONGEST_MESSAGE = 2000
_TRIES = 3


def run_push(
    root: Path,
    message: str,
    slice_id: str | None,
    only: list[str],
    ours: list[str],
    *,
    deletes_missing: bool,
    is_dry: bool,
) -> int:
    if len(message) > _LONGEST_MESSAGE or not all(one.isprintable() for one in message.split()):
        raise UsageError(f"a message is text of up to {_LONGEST_MESSAGE:,} characters")
    if secrets_in(message):
        raise UsageError("the message has a secret in it")
    with open_checkout(root) as checkout:
        note_rewinding(checkout)
        is_chosen, overruling = chooser(checkout, slice_id, only), named_paths(checkout, ours)
        for tries_left in reversed(range(_TRIES)):
            comparison = checkout.compare(is_chosen)
            plan = plan_push(checkout, comparison, overruling, deletes_missing=deletes_missing)
            _refuse(plan.refused)
            try:
                outcome = _describe(plan) if is_dry else _carry_out(checkout, plan, message)
                break
            except RefusedError as error:
                # Someone has pushed since the comparison.
                if error.status != 409 or not tries_left:
                    raise _in_full(error) from error
                checkout.refresh()
    for problem in comparison.problems:
        note(f"left out: {problem}")
    if plan.held:
        note(
            f"the server keeps {counted(len(plan.held), 'file')} whose folder is missing here, such as "
            f"{plan.held[0].path}. `unwind pull` restores them, and `--delete-missing` deletes them"
        )
    if behind := comparison.those("behind"):
        note(f"`unwind pull` has {counted(len(behind), 'change')} for you")
    return outcome


def _carry_out(checkout: Checkout, plan: Plan, message: str) -> int:
    if plan.clashes:
        for problem in show_theirs(checkout, plan.clashes):
            note(problem)
        print_lines(["Nothing was pushed.", *clash_lines(checkout, plan.clashes)])
    elif plan.changes:
        pushed = send(checkout, plan.changes, message)
        revision = (pushed.revision or "")[:8]
        head = f"Pushed {counted(len(plan.changes), 'file')} to {checkout.link}, as {revision}."
        print_lines([head, *listed(list(map(_line, plan.changes)))])
    else:
        print_lines(["Nothing to push."])
    checkout.save()
    return 1 if plan.clashes else 0


def _describe(plan: Plan) -> int:
    lines = [*map(_line, plan.changes), *(f"clash    {both_sides(one)}" for one in plan.clashes)]
    head = (
        "A push would clash." if plan.clashes else f"A push would send {counted(len(plan.changes), 'file')}."
    )
    print_lines([head, *listed(lines, is_whole=True)])
    return 1 if plan.clashes else 0


def _line(entry: Entry) -> str:
    change = "deleted" if entry.outgoing is None else "changed" if entry.remote else "added"
    is_cut = entry.outgoing is not None and blob_id(entry.outgoing) != entry.local
    return f"{change:7}  {entry.path}{' (without its quoted code)' * is_cut}"


def _refuse(refused: list[Refusal]) -> None:
    for one in refused:
        note(str(one))
    secrets = [one for one in refused if one.fingerprint]
    if any(is_spec(one.path) for one in secrets):
        note(
            "a Spec has the code's defaults and constants. If this is real, replace it with one that "
            "the code reads from the environment, and save the Spec again with `unwind spec -o`"
        )
    if any(one.path.startswith("scenarios/") for one in secrets):
        note("a scenario can take a secret from the environment, as ${env.NAME}")
    if secrets:
        path, fingerprint = secrets[0].path, secrets[0].fingerprint
        marker = f"{MARKER}: {fingerprint}"
        if path.endswith(".json") or is_spec(path):
            marker = f'the key "x-{MARKER}": "{fingerprint}"'
        note(f"if a value is made up, name its fingerprint in the file: add {marker} to {path}")
    if refused:
        raise UsageError("nothing was pushed")


def _in_full(error: RefusedError) -> UsageError:
    for one in error.error.refusals or ():
        note(f"{one.path}{f':{one.line}' if one.line else ''}: {one.message}")
    paths = "" if error.error.refusals else ", ".join(error.error.paths or ())
    return UsageError(f"nothing was pushed. {error}{f' ({paths})' if paths else ''}")
