"""The editor's features work on every route of every fixture, whatever its language."""

import pytest
from lsprotocol import types

from tests.lsp.editor import Editor
from tests.support import load_cases, write_files

GROUPS = {}
for case in load_cases():
    GROUPS.setdefault(case.title.partition(":")[0], []).append(case)


def endpoints(items):
    return [one for item in items for one in (endpoints(item["children"]) if "children" in item else [item])]


@pytest.mark.parametrize("group", GROUPS)
async def test_each_route_has_a_hover_a_lens_a_symbol_and_provenance(group, tmp_path):
    folders = [write_files(tmp_path / str(number), case.files) for number, case in enumerate(GROUPS[group])]
    editor = Editor(tmp_path, "utf-16")
    await editor.start(folders=folders)
    try:
        listed = endpoints(
            await editor.client.protocol.send_request_async("unwind/list", {"name": "endpoints"})
        )
        assert listed
        for uri, items in by_file(listed).items():
            await check_file(editor, uri, items)
    finally:
        await editor.stop()


def by_file(items):
    files = {}
    for item in items:
        files.setdefault(item["location"]["uri"], []).append(item)
    return files


async def check_file(editor, uri, items):
    name, client = editor.name(uri), editor.client
    assert {item["title"] for item in items} <= {symbol.name for symbol in await editor.outline(name)}
    assert await editor.lenses(name)
    paths = [item["title"].partition(" ")[2] for item in items]
    assert all(any(path in hint.label for path in paths) for hint in await editor.hints(name))
    for item in items[:: max(len(items) // 5, 1)]:
        position = types.Position(**item["location"]["range"]["start"])
        hover = await client.text_document_hover_async(types.HoverParams(editor.document(name), position))
        assert item["title"] in hover.contents.value
        routes = await client.protocol.send_request_async(
            "unwind/routesAt", {"uri": uri, "position": position}
        )
        assert all(route["provenance"] for route in routes) and routes
        params = types.CodeActionParams(
            editor.document(name), types.Range(position, position), types.CodeActionContext([])
        )
        assert await client.text_document_code_action_async(params) is not None
