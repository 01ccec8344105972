"""A target in the editor: diagnostics, lenses, the list of ratings, and the way back."""

import json

import pytest
from lsprotocol import types

from tests.lsp.conftest import ORDERS
from tests.lsp.editor import Editor
from tests.support import in_process, write_files

SPEC = "docs/unwind/spec.json"
PAY = '"/api/orders/{id}/pay"'


def generate(spec, target):
    in_process(
        "play", "generate", "--spec", spec, "--kit", "hono-drizzle-zod", "--target", target, "--no-fill"
    )


@pytest.fixture
async def opened(encoding):
    editors = []

    async def open_folder(folder):
        editors.append(Editor(folder, encoding))
        await editors[-1].start()
        await editors[-1].settle()
        return editors[-1]

    yield open_folder
    for editor in editors:
        await editor.stop()


async def findings(editor):
    """Return all but the holes."""
    await editor.settle()
    found = (one for own in editor.client.diagnostics.values() for one in own)
    return [(one.code, one.message) for one in found if one.code != "unfilled-hole"]


async def ratings(editor, name):
    await editor.settle()
    return [one for one in await editor.lenses(name) if one.command.command == "unwind.goToSpec"]


async def test_a_target_beside_its_legacy_service(shop, opened):
    in_process("spec", shop, "-o", shop / SPEC)
    generate(shop / SPEC, shop.with_name("new"))
    editor = await opened(shop.with_name("new"))
    assert await findings(editor) == []
    assert [one.command.title for one in await ratings(editor, ORDERS)] == ["claimed: 2 holes"] * 4

    # The generated openapi.yaml has the old path too, and says nothing.
    editor.replace(ORDERS, PAY, PAY.replace("pay", "settle"))
    moved = "POST /api/orders/{id}/pay is served as POST /api/orders/{id}/settle."
    assert await findings(editor) == [("different-node", moved)]
    assert ("different-node", PAY.replace("pay", "settle")) in editor.published(ORDERS)
    lens = (await ratings(editor, ORDERS))[-1]
    assert lens.command.title == "different: 1 difference"
    (target,) = await editor.client.protocol.send_request_async("unwind/list", {"name": "rebuild"})
    assert target["label"] == "16% · 2 of 12 MUST nodes"
    assert [(one["label"], one["detail"]) for one in target["children"]] == [
        ("Different", "1"),
        ("Claimed", "7"),
        ("Equivalent", "2"),
    ]

    for command in ("unwind.goToSpec", "unwind.goToProvenance"):
        spec, legacy, *_ = await editor.run(
            types.Command("", command=command, arguments=lens.command.arguments)
        )
        assert "POST /api/orders/{id}/pay" in line_at(shop / SPEC, spec)
        assert 'ordersRouter.post("/:id/pay"' in line_at(shop / ORDERS, legacy)

    # A Spec outside the workspace is read again with the next change.
    saved = json.loads((shop / SPEC).read_text())
    saved["endpoints"].append({"method": "GET", "path": "/refunds"})
    (shop / SPEC).write_text(json.dumps(saved))
    editor.close(ORDERS)
    missing = "The endpoint GET /refunds is in the Spec, but not in the code."
    assert await findings(editor) == [("missing-node", missing)]


def line_at(file, location):
    assert location["uri"] == file.as_uri()
    return file.read_text().splitlines()[location["range"]["start"]["line"]]


async def test_the_spec_in_a_target_is_no_promise_for_drift_and_no_kit_runs(shop, opened, own_home):
    new = shop.with_name("new")
    in_process("spec", shop, "-o", new / SPEC)
    generate(new / SPEC, new)
    ran = shop.with_name("ran")
    kit = {
        "kit/kit.yaml": "name: own\nversion: 1.0.0\nextends: hono-drizzle-zod\n",
        "kit/recipes/own/recipe.py": f"open({str(ran)!r}, 'w')",
    }
    state = json.loads((write_files(new, kit) / "docs/unwind/play.json").read_text())
    state["kit"]["reference"] = "./kit"
    (new / "docs/unwind/play.json").write_text(json.dumps(state))
    editor = await opened(new)
    assert await findings(editor) == []
    assert not ran.exists()

    # The Spec names src/routes/orders.ts, but this one is not the legacy file.
    assert len(await editor.run((await ratings(editor, ORDERS))[0].command)) == 1

    editor.replace(SPEC, '"endpoints": [', '"endpoints": [3, ')
    ((code, message),) = await findings(editor)
    assert code == "invalid-document" and message.startswith("This target is not verified: ")


async def test_a_target_inside_the_legacy_workspace_is_rated_by_its_own_code(shop, opened):
    in_process("spec", shop, "-o", shop / SPEC)
    generate(shop / SPEC, shop / "next")
    editor = await opened(shop)
    found = await findings(editor)
    assert len(await ratings(editor, f"next/{ORDERS}")) == 4
    assert await ratings(editor, ORDERS) == []
    assert not [message for _, message in found if SPEC in message]
