"""Each request that a client can make without the user's typing or a model."""

from pathlib import Path

from benchmarks.soak.client import Json
from benchmarks.soak.editor import document, position

_AT_A_POSITION = ("hover", "definition", "completion", "prepareCallHierarchy")
_OF_A_DOCUMENT = ("codeLens", "documentSymbol", "foldingRange")
_OWN = ("flowsAt", "routesAt", "fieldAt", "nodesAt", "nodeAt", "testsAt", "holesIn")
_COMMANDS = ("openFlow", "goToProvenance", "goToTests", "goToSpec")
_LISTS = ("endpoints", "entities", "unresolved", "drift", "holes", "rebuild")


def requests_at(root: Path, file: Path, text: str, offset: int) -> list[tuple[str, Json]]:
    uri, place = file.as_uri(), position(text, offset)
    here, whole = (
        {"start": place, "end": place},
        {"start": position(text, 0), "end": position(text, len(text))},
    )
    at = {**document(file), "position": place}
    item = {"item": {"name": "read", "kind": 12, "uri": uri, "range": here, "selectionRange": here}}
    commands = [(name, [uri, place]) for name in _COMMANDS] + [("fixAllDrift", [uri, ""])]
    return [
        *((f"textDocument/{name}", at) for name in _AT_A_POSITION),
        *((f"textDocument/{name}", document(file)) for name in _OF_A_DOCUMENT),
        ("textDocument/references", {**at, "context": {"includeDeclaration": True}}),
        ("textDocument/inlayHint", {**document(file), "range": whole}),
        ("textDocument/codeAction", {**document(file), "range": whole, "context": {"diagnostics": []}}),
        ("callHierarchy/incomingCalls", item),
        ("callHierarchy/outgoingCalls", item),
        ("workspace/symbol", {"query": text[offset : offset + 2]}),
        *((f"unwind/{name}", {"uri": uri, "position": place, "fields": True}) for name in _OWN),
        *(("unwind/list", {"name": name}) for name in _LISTS),
        ("unwind/nextHole", {"uri": uri, "line": place["line"]}),
        ("unwind/flow", {"root": root.as_posix(), "id": "endpoint:steady/main.py:GET /steady"}),
        ("unwind/review", {}),
        ("unwind/diagrams", {}),
        ("unwind/export", {"root": root.as_uri(), "kind": "spec"}),
        *(
            ("workspace/executeCommand", {"command": f"unwind.{name}", "arguments": arguments})
            for name, arguments in commands
        ),
    ]
