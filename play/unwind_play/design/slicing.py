"""Cut a Spec down to some slices, with what they need from across their seams to run."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from unwind_analysis.contracts.presence import has_written_contracts, is_contract
from unwind_analysis.slices.converging import converge
from unwind_analysis.slices.inventory import Inventory, id_of_operation, inventory_of
from unwind_analysis.slices.reading import SliceError, read_slices
from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER
from unwind_model.slices import FRAGMENT_FILE, SLICE_FILE, Slice, slice_path
from unwind_model.spec import Spec
from unwind_play.design.selecting import DesignError, contract_of, served


@dataclass(frozen=True)
class Part:
    """`ids` are all that a target needs for the slice, and `digest` is that of its own."""

    slice: Slice
    # The one that has `slices/`.
    folder: Path
    digest: str
    ids: frozenset[str]


@dataclass(frozen=True)
class Portion:
    """`whole` has the notes of the slices' fragments, and `spec` is what is left of it."""

    whole: Spec
    spec: Spec
    parts: list[Part]

    @property
    def blueprint(self) -> str | None:
        """It raises DesignError."""
        named = {one.slice.blueprint: one.slice.id for one in self.parts if one.slice.blueprint}
        if len(named) > 1:
            names = " and ".join(named.values())
            raise DesignError(f"the slices {names} have different blueprints, so choose one with --blueprint")
        return next(iter(named), None)


def portion_of(spec: Spec, file: Path, names: Sequence[str]) -> Portion:
    """The slices are those of the Spec's `file`. With no `names`, nothing is cut. It raises DesignError."""
    if not names:
        return Portion(spec, spec, [])
    folders = file.parent, file.parent / ARTIFACT_FOLDER
    folder = next((one for one in folders if (one / "slices").is_dir()), file.parent)
    try:
        slices = read_slices(_read(folder, folder.glob(slice_path("*", SLICE_FILE))), spec)
        chosen = [slices.required(one, folder) for one in names]
        fragments = (folder / slice_path(one, FRAGMENT_FILE) for one in names)
        digests = {one: inventory_of(spec).digest_of_all(slices.members(one)) for one in names}
        noted, written = _with_notes(spec, folder, _read(folder, (one for one in fragments if one.is_file())))
    except SliceError as error:
        raise DesignError(str(error)) from error
    whole = served(noted)
    conventional = dict(_conventional(noted, whole))
    inventory, parts = inventory_of(whole), []
    for one in chosen:
        own = {*slices.members(one.id), *(node for node in written if written[node] == one.id)}
        own |= {endpoint for endpoint, owner in conventional.items() if owner in own}
        parts.append(Part(one, folder, digests[one.id], _with_needs(inventory, own)))
    kept = frozenset[str]().union(*(one.ids for one in parts))
    lists = {
        "endpoints": [one for one in whole.endpoints if one.id in kept],
        "entities": [one for one in whole.entities if one.id in kept],
        "operations": [one for one in whole.operations if id_of_operation(one) in kept],
        "schemas": {name: whole.schemas[name] for name in sorted(inventory.schemas_of(kept))},
    }
    return Portion(whole, whole.model_copy(update=lists), parts)


def _read(folder: Path, files: Iterator[Path]) -> dict[str, bytes]:
    try:
        return {one.relative_to(folder).as_posix(): one.read_bytes() for one in files}
    except OSError as error:
        raise SliceError(f"{error.filename} cannot be read: {error.strerror}") from error


def _with_notes(spec: Spec, folder: Path, fragments: dict[str, bytes]) -> tuple[Spec, dict[str, str]]:
    """Return the slice of each node that only a fragment has, too. Scanned facts are the Spec's."""
    merged = converge(spec, fragments)
    for problem in merged.problems:
        raise SliceError(f"{folder / problem.path}: {problem.cause}")
    for one in (one for one in merged.conflicts if one.kind == "note"):
        raise SliceError(f"the {one.subject} of {one.id} is in conflict; `unwind slices converge` shows how")
    return replace(merged, conflicts=[]).spec, merged.writers


def _conventional(spec: Spec, whole: Spec) -> Iterator[tuple[str, str]]:
    """Yield each endpoint that only a contract gives, with its operation or its lifecycle's entity."""
    if whole is not spec:
        from unwind_analysis.contracts.reading import read_contracts

        implied = (one for one in read_contracts(spec).operations if one.is_implied)
        entities = {one.id: one.entity.declared.id for one in implied if one.entity}
        for endpoint in whole.endpoints:
            if (contract := contract_of(endpoint)) and endpoint.id not in inventory_of(spec).nodes:
                yield endpoint.id, entities.get(contract, contract)


def _with_needs(inventory: Inventory, own: Collection[str]) -> frozenset[str]:
    """Add the tables that it uses or has keys of, and the operations that it calls, with their own needs."""
    # A rule may speak of any entity.
    ruled = inventory.entities if has_written_contracts(inventory.spec) else ()
    pending = [one for one in dict.fromkeys([*own, *ruled]) if one in inventory.nodes]
    kept = set(pending)
    for identity in pending:
        if not inventory.is_dropped(identity):
            called = (
                one for one in inventory.needs[identity] if not is_contract(inventory.operations.get(one, {}))
            )
            found = [one for one in called if one not in kept]
            kept.update(found)
            pending += found
    return frozenset(kept)
