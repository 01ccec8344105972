"""`unwind play kit list`, `new`, `test` and `trust`."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from unwind_model.wording import counted
from unwind_play.kits import trust
from unwind_play.kits.fixtures import run_fixtures, update_fixture
from unwind_play.kits.loading import Kit, load_kit
from unwind_play.kits.sources import shipped_names
from unwind_play.kits.starting import start_kit
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import print_lines


def print_kits(references: Sequence[str]) -> None:
    for position, kit in enumerate(map(load_kit, references or shipped_names())):
        print_lines([*[""] * bool(position), *_summary(kit), *(_contents(kit) if references else ())])


def new_kit(folder: Path, extends: str) -> None:
    start_kit(folder, extends)
    print_lines(
        [f"Started the kit in {folder}. Test it with: unwind play kit test {shlex.quote(str(folder))}"]
    )


def check_kit(reference: str, *, is_update: bool) -> bool:
    kit = load_kit(reference)
    if is_update and kit.sources[0].origin == "git":
        raise UsageError(f"{reference}: --update needs a kit in a folder")
    outcomes, failures = run_fixtures(kit), 0
    for outcome in (one for one in outcomes if not one.has_passed):
        title = f"{outcome.case}: {outcome.recipe}"
        if is_update and outcome.is_stable:
            update_fixture(Path(kit.sources[0].place), outcome)
            print_lines([f"{title}: updated"])
            continue
        failures += 1
        cause = "differs from its expected files" if outcome.is_stable else "differs between two runs"
        print_lines([f"{title} {cause}", *(one.expandtabs() for one in outcome.differences()), ""])
    recipes, cases = {one.recipe for one in outcomes}, {one.case for one in outcomes}
    compared = {one.recipe for one in outcomes if one.expected is not None}
    is_updatable = not is_update and any(one.is_stable and not one.has_passed for one in outcomes)
    runs = f"{counted(len(recipes), 'recipe')} ran twice on {counted(len(cases), 'fixture')}"
    print_lines([f"{kit.name}: {runs}, {len(compared)} against expected files; {failures or 'none'} failed."])
    print_lines(["If the change is meant, run it again with --update."] * is_updatable)
    return not failures


def trust_kit(reference: str, *, is_revoked: bool) -> None:
    kit = load_kit(reference)
    title = f"{kit.name} {kit.version}"
    if not kit.has_code:
        print_lines([f"{title} needs no trust: it runs only what ships with Unwind."])
    elif is_revoked:
        trust.revoke(kit.digest)
        print_lines([f"{title} is not trusted."])
    else:
        trust.grant(kit.digest, kit.reference)
        print_lines([f"{title} is trusted until its content changes. These may now run:", *_code(kit)])


def _summary(kit: Kit) -> Iterator[str]:
    standing = "needs no trust" if not kit.has_code else "trusted" if kit.is_trusted else "not trusted"
    yield f"{kit.name} {kit.version} ({'shipped' if kit.sources[0].origin == 'shipped' else standing})"
    yield from [f"  {kit.description.strip()}"] * bool(kit.description)
    yield from [f"  profiles: {', '.join(kit.profile_names)}"] * bool(kit.profile_names)


def _contents(kit: Kit) -> Iterator[str]:
    for position, source in enumerate(kit.sources):
        pin = f"#{source.commit}" if source.commit else ""
        yield f"  {'extends' if position else 'from'}: {source.place}{pin}"
    for name in kit.blueprints:
        yield f"  blueprint {name}{' (default)' * (name == kit.blueprint)}: {', '.join(kit.recipes_of(name))}"
    for name, recipe in kit.recipes.items():
        about = f"for {recipe.kind}. {recipe.description.strip()}" if recipe else "in Python"
        yield f"  recipe {name}: {about}".rstrip()
    yield from (f"  command {name}: {shlex.join(words)}" for name, words in kit.commands.items())


def _code(kit: Kit) -> list[str]:
    """Trust is for the whole kit, so this has the commands of every profile."""
    variants = [kit, *(load_kit(kit.reference, profile=one) for one in kit.profile_names)]
    commands = (
        f"  {name}: {shlex.join(one.commands[name])}" for one in variants for name in sorted(one.own_commands)
    )
    programs = (f"  recipes/{name}/recipe.py" for name, recipe in kit.recipes.items() if recipe is None)
    return [*programs, *dict.fromkeys(commands)]
