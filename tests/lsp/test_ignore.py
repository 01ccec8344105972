"""The quick fix that ignores a finding, and the baseline in the editor."""

import json

import pytest
import yaml

from tests.lsp.conftest import ORDERS
from unwind_analysis.config import BASELINE_FILE

IGNORE = "Ignore, with a reason…"


@pytest.mark.parametrize("unstarted", ["utf-16"], indirect=True)
async def test_code_gets_a_comment_and_json_an_entry_with_the_reason_selected(unstarted):
    editor, document = unstarted, unstarted.root / "openapi.yaml"
    document.with_suffix(".json").write_text(json.dumps(yaml.safe_load(document.read_text()), indent=2))
    document.unlink()
    await editor.start()
    await editor.settle()

    def selected(path):
        return editor.selected(path, editor.client.shown_documents[-1].selection)

    action = (await editor.actions(ORDERS, "pay"))[IGNORE]
    editor.apply(action.edit)
    await editor.run(action.command)
    assert "// unwind-ignore: undocumented-endpoint -- reason\n" in editor.text(ORDERS)
    assert selected(ORDERS) == "reason"
    assert "undocumented-endpoint" not in dict(await editor.diagnostics(ORDERS))

    assert await editor.run((await editor.actions("openapi.json", "delete"))[IGNORE].command)
    assert selected(BASELINE_FILE) == "reason"
    assert "missing-endpoint" not in dict(await editor.diagnostics("openapi.json"))

    editor.replace(BASELINE_FILE, '"subject"', '"subjetc"')
    assert [code for code, _ in await editor.diagnostics(BASELINE_FILE)] == ["invalid-baseline"]
    assert "missing-endpoint" in dict(await editor.diagnostics("openapi.json"))
