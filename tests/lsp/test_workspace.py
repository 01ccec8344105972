"""Indexing, changes on disk, refreshes and several roots."""

import shutil

import pytest
from lsprotocol import types

from tests.lsp.conftest import ORDERS
from tests.support import document, express_app, write_files


def tell_of(editor, *names):
    """Report changes as an editor that watches files would. The other kind says nothing."""
    if types.CLIENT_REGISTER_CAPABILITY in editor.requests:
        events = [types.FileEvent(editor.uri(name), types.FileChangeType.Changed) for name in names]
        editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams(events))


async def test_indexing_shows_progress(editor):
    reports = editor.client.progress_reports
    await editor.until(lambda: any(steps and steps[-1].kind == "end" for steps in reports.values()))
    ((begin, *middle, end),) = reports.values()
    assert (begin.title, end.message) == ("Unwind: my shöp", "8 routes")
    assert "Following start-up (javascript)" in [step.message for step in middle]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_changes_on_disk_count_through_either_watcher(editor):
    await editor.settle()
    assert (types.CLIENT_REGISTER_CAPABILITY in editor.requests) == (editor.encoding == "utf-16")
    write_files(editor.root, {"openapi.yaml": editor.text("openapi.yaml").replace("delete:", "put:")})
    tell_of(editor, "openapi.yaml")
    await editor.until(lambda: "PUT" in editor.client.diagnostics[editor.uri("openapi.yaml")][0].message)

    write_files(editor.root, {"new/deep/a.js": 'require("express").Router().get("/a", f);'})
    tell_of(editor, "new")
    await editor.until(lambda: editor.client.diagnostics.get(editor.uri("new/deep/a.js")))
    shutil.rmtree(editor.root / "new")
    tell_of(editor, "new")
    await editor.until(lambda: not editor.client.diagnostics[editor.uri("new/deep/a.js")])

    write_files(editor.root, {".gitignore": "coupons.ts"})
    tell_of(editor, ".gitignore")
    await editor.until(lambda: not editor.published("src/routes/coupons.ts"))


async def test_watching_has_a_switch(unstarted):
    await unstarted.start(options={"watchFiles": False})
    await unstarted.settle()
    (unstarted.root / "src/routes/coupons.ts").unlink()
    tell_of(unstarted, "src/routes/coupons.ts")
    await unstarted.settle()
    assert unstarted.client.diagnostics[unstarted.uri("src/routes/coupons.ts")]


async def test_a_handler_edit_reruns_no_boot_and_a_wiring_edit_refreshes_lenses_and_hints(editor):
    await editor.settle()
    await editor.until(lambda: types.WORKSPACE_INLAY_HINT_REFRESH in editor.requests)
    editor.requests.clear()
    editor.replace(ORDERS, "res.json(paid)", "res.status(200).json({ paid })")
    (status,) = await editor.settle()
    assert (status["boots"], editor.requests) == (1, [])
    editor.replace("src/config.ts", '"/api"', '"/v2"')
    (status,) = await editor.settle()
    await editor.until(lambda: len(editor.requests) == 2)
    assert (status["boots"], set(editor.requests)) == (
        2,
        {types.WORKSPACE_CODE_LENS_REFRESH, types.WORKSPACE_INLAY_HINT_REFRESH},
    )


async def test_roots_are_separate_and_can_come_and_go(unstarted, tmp_path):
    editor = unstarted
    other = write_files(
        tmp_path / "other",
        {"a.js": express_app('app.get("/o", f);'), "openapi.yaml": document("get /o", "get /p")},
    )
    await editor.start(folders=[editor.root, editor.root / "src"])
    assert len(await editor.symbols("")) == 10 and len(await editor.diagnostics(ORDERS)) == 1

    def change(**event):
        event = types.WorkspaceFoldersChangeEvent(**{"added": [], "removed": [], **event})
        editor.client.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(event))

    folder, uri = types.WorkspaceFolder(other.as_uri(), "other"), (other / "openapi.yaml").as_uri()
    change(added=[folder])
    assert len(await editor.symbols("")) == 11
    (missing,) = editor.client.diagnostics[uri]
    assert missing.message.startswith("GET /p is documented, but no route serves it.")
    change(removed=[folder])
    assert len(await editor.symbols("")) == 10 and not editor.client.diagnostics[uri]


async def test_a_file_opened_on_its_own_finds_its_project(unstarted):
    await unstarted.start(folders=[])
    unstarted.open(ORDERS)
    assert "POST /api/orders/{id}/pay" in await unstarted.hover(ORDERS, '"/:id/pay"')


async def test_skipped_files_are_logged_and_foreign_documents_are_ignored(unstarted):
    write_files(unstarted.root, {"blob.js": b"\0\0"})
    await unstarted.start()
    unstarted.spellings["draft"] = "untitled:Untitled-1"
    unstarted.open("draft", express_app('app.get("/draft", f);'))
    assert await unstarted.hover("draft", "/draft") is None
    await unstarted.settle()
    assert any(one.message.startswith("blob.js is binary") for one in unstarted.client.log_messages)
