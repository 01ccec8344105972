"""The language server. It has one file for each feature, and nothing outside this package knows LSP."""

import logging
import sys

from unwind_server.lsp import (
    client_urls,
    code_actions,
    code_lens,
    contract_commands,
    decisions,
    definition,
    drift_fixes,
    export,
    fill,
    flows,
    hole_regions,
    hover,
    ignore,
    inlay_hints,
    lifecycle,
    lists,
    provenance,
    rebuild,
    review,
    route_details,
    scenario_commands,
    supply,
    symbols,
    sync,
)
from unwind_server.lsp.collector import keep_collections_short
from unwind_server.lsp.server import UnwindServer

# A request changes threads a dozen times, and each time waits this long for a busy analysis to let it run.
_SWITCH_SECONDS = 0.0002

_FEATURES = (
    lifecycle,
    sync,
    hover,
    inlay_hints,
    code_lens,
    flows,
    provenance,
    definition,
    symbols,
    code_actions,
    drift_fixes,
    fill,
    hole_regions,
    lists,
    route_details,
    export,
    client_urls,
    review,
    decisions,
    supply,
    ignore,
    rebuild,
    scenario_commands,
    contract_commands,
)


def serve() -> None:
    logging.basicConfig(
        stream=sys.stderr, level=logging.WARNING, format="%(levelname)s %(name)s: %(message)s"
    )
    # pygls warns of each cancellation that comes after its answer, which is routine.
    logging.getLogger("pygls").setLevel(logging.ERROR)
    sys.setswitchinterval(_SWITCH_SECONDS)
    keep_collections_short()
    build_server().start_io()


def build_server() -> UnwindServer:
    server = UnwindServer()
    for feature in _FEATURES:
        feature.register(server)
    return server
