"""A fix that needs a new file."""

from lsprotocol import types

from tests.lsp.editor import Editor
from tests.support import document, write_files

CONTROLLER = "app/controllers/boats_controller.rb"


async def test_a_new_controller_is_created_before_it_is_written(tmp_path):
    files = {
        "config/routes.rb": 'Rails.application.routes.draw do\n  get "up", to: "health#show"\nend\n',
        "openapi.yaml": document("get /up", "post /boats"),
    }
    editor = Editor(write_files(tmp_path, files), "utf-16")
    try:
        await editor.start()
        await editor.settle()
        actions = await editor.actions("openapi.yaml", "post")
    finally:
        await editor.stop()
    create, *edits = actions[f"Insert a handler for POST /boats in {CONTROLLER}"].edit.document_changes
    assert isinstance(create, types.CreateFile) and create.uri.endswith(CONTROLLER)
    assert [one.text_document.uri for one in edits] == [create.uri, editor.uri("config/routes.rb")]
