"""Work out every endpoint's contract, on all the cores that there are."""

import gc
from contextlib import ExitStack
from functools import partial

from unwind_analysis.catalog import Catalog
from unwind_analysis.compile import endpoint_routes
from unwind_analysis.facts import Route
from unwind_analysis.shapes.contract import Contract
from unwind_server.cli.scanning import progress
from unwind_server.cli.workers import Worker, usable_cores

# A process first loads what the routes share, which costs about as much as this many contracts.
_LEAST_ROUTES_FOR_A_PROCESS = 40
# Routes of one file share work, but files differ in cost, so each process gets several runs of neighbours.
_RUNS_FOR_A_PROCESS = 8
_ROUTES_BETWEEN_COLLECTIONS = 8


def work_out_contracts(catalog: Catalog) -> None:
    routes = [own[0] for own in endpoint_routes(catalog.analysis).values()]
    own, *others = shares_of(routes, min(usable_cores(), len(routes) // _LEAST_ROUTES_FOR_A_PROCESS) or 1)
    with ExitStack() as stack:
        if others:
            # What the first request loads, the others need too.
            catalog.contract(own[0])
        workers = [stack.enter_context(Worker(partial(_contracts, catalog, share))) for share in others]
        with progress() as report:
            report("Reading payloads")
            _contracts(catalog, own)
            for share, worker in zip(others, workers, strict=True):
                for route, contract in zip(share, worker.result() or _contracts(catalog, share), strict=True):
                    catalog.keep(route, contract)


def shares_of(routes: list[Route], count: int) -> list[list[Route]]:
    ordered = sorted(routes, key=lambda one: one.handler.definition or one.registration.call)
    shares: list[list[Route]] = [[] for _ in range(count)]
    for position, route in enumerate(ordered):
        shares[position * count * _RUNS_FOR_A_PROCESS // len(ordered) % count].append(route)
    return shares


def _contracts(catalog: Catalog, routes: list[Route]) -> list[Contract]:
    found = []
    for position, route in enumerate(routes, 1):
        found.append(catalog.contract(route))
        if not position % _ROUTES_BETWEEN_COLLECTIONS:
            # A request leaves cycles behind. What outlives it is frozen, and so is looked at only once.
            gc.collect()
            gc.freeze()
    return found
