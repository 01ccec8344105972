"""Filling a hole of a generated service from an editor."""

import asyncio
import sys

import pytest
from lsprotocol import types

from tests.scripted_model import SILENCE, ScriptedModel, write_settings
from tests.test_fill import ROUTES, generate


@pytest.fixture
def shop(tmp_path, own_home):
    """The target is a folder below the workspace's root."""
    generate(
        tmp_path / "work" / "new",
        check=[sys.executable, "-c", "exit('TYPO' in open('src/errors.ts').read())"],
    )
    return tmp_path / "work"


async def test_a_fill_shows_progress_can_be_cancelled_and_is_one_edit(editor):
    file = f"new/{ROUTES}"

    async def lens():
        lenses = await editor.client.text_document_code_lens_async(
            types.CodeLensParams(editor.document(file))
        )
        return next(one.command for one in lenses if "fill" in one.command.title.lower())

    editor.open(file)
    before, fill = editor.text(file), await lens()
    with ScriptedModel() as model:
        write_settings(**model.settings())
        model.script += [
            SILENCE,
            SILENCE,
            'import { uptime } from "node:os";\nreturn c.json({ up: uptime() }, 200);',
        ]
        for by_lens in (True, False):
            model.is_holding.clear(), model.has_hung_up.clear()
            filling = asyncio.ensure_future(editor.run(fill))
            await editor.until(model.is_holding.is_set)
            if by_lens:
                assert await editor.run(await lens()) is True
            else:
                token = list(editor.client.progress_reports)[-1]
                editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))
            assert (await filling, editor.text(file)) == (False, before)
            await editor.until(model.has_hung_up.is_set)
        # The kit's check sees an unsaved buffer, and what fails there is not the fill's fault.
        editor.replace("new/src/errors.ts", "export", "/* TYPO */ export")
        assert await editor.run(fill) is True
    assert editor.text(file).startswith(
        'import { uptime } from "node:os";\n'
    ) and "uptime() }" in editor.text(file)
    assert editor.requests.count(types.WORKSPACE_APPLY_EDIT) == 1
    assert (editor.root / file).read_text() == before
    steps = [getattr(one, "message", None) for one in list(editor.client.progress_reports.values())[-1]]
    assert "Asking openai:scripted" in steps and "Verifying" in steps
    assert [one.message.split(", ")[0] for one in editor.client.messages] == [
        *["The hole was not filled: it was cancelled."] * 2,
        "The hole was filled",
    ]
