"""Compare the code with a saved Spec: its endpoints, their contracts, and its entities.

Nodes are paired as a rescan pairs them, so a move is no drift. Only the endpoints whose contracts are not
just as saved are compared field by field, and only a finding needs the Spec's positions.
"""

from collections.abc import Generator
from dataclasses import replace

from unwind_analysis.catalog import Catalog
from unwind_analysis.drift.differences import Difference
from unwind_analysis.facts import Diagnostic
from unwind_analysis.saved.reading import SavedError, read_saved
from unwind_analysis.saved_drift.addresses import pair_endpoints
from unwind_analysis.saved_drift.contracts import compare_contracts
from unwind_analysis.saved_drift.endpoints import compare_addresses
from unwind_analysis.saved_drift.entities import compare_entities
from unwind_analysis.saved_drift.keeping import sealing
from unwind_analysis.saved_drift.sides import Sides


def compare_with_saved(
    catalog: Catalog, path: str, rebuilt: tuple[str, ...] = ()
) -> Generator[None, None, list[Difference]]:
    """Work in steps, and return the differences from the Spec that has this path among the texts."""
    try:
        sides = Sides(catalog, read_saved(path, catalog.analysis.texts[path]), rebuilt)
        addresses = pair_endpoints(sides)
        found = []
        for one in compare_contracts(sides, addresses.pairs):
            found += [one] if one else []
            yield
        found += (*compare_addresses(sides, addresses), *compare_entities(sides))
        return [replace(one, fix=one.fix and sealing(sides, one.fix)) for one in found]
    except SavedError as error:
        message = f"{path} cannot be read, so it is not compared with the code: {error.cause}."
        return [Difference(Diagnostic("invalid-document", "warning", message, error.span), path, 1.0)]
