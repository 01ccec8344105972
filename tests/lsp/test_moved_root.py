"""A workspace folder that is itself moved."""

from lsprotocol import types


async def test_its_routes_go_with_it_and_come_back(editor):
    async def routes_after_moving(old, new):
        old.rename(new)
        changes = [
            types.FileEvent(old.as_uri(), types.FileChangeType.Deleted),
            types.FileEvent(new.as_uri(), types.FileChangeType.Created),
        ]
        editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams(changes))
        return (await editor.settle())[0]["routes"]

    before, elsewhere = (await editor.settle())[0]["routes"], editor.root.with_name("moved")
    assert before > 0
    assert await routes_after_moving(editor.root, elsewhere) == 0
    assert await routes_after_moving(elsewhere, editor.root) == before
