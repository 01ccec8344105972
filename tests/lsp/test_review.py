"""The review list and its commands, and what is saved in hovers."""

import json

from lsprotocol import types

from tests.lsp.conftest import ORDERS

SPEC = "docs/unwind/spec.json"


def ask(editor, method, **params):
    return editor.client.protocol.send_request_async(f"unwind/{method}", params)


async def test_decisions_are_stored_shown_and_never_written_over_a_buffer(editor):
    def run(name, *arguments):
        return editor.run(types.Command("", command=f"unwind.{name}", arguments=list(arguments)))

    first, *_ = await ask(editor, "review")
    assert (first["label"], editor.name(first["location"]["uri"])) == (
        "GET /health response 200",
        "src/app.ts",
    )
    assert not await run("confirm", first["root"], first["name"], " ")
    assert await run("confirm", first["root"], first["name"], "Probes read it")
    listed = await ask(editor, "review")
    assert [one["kind"] for one in listed if one["name"] == first["name"]] == ["decided"]

    for file, needle in ((ORDERS, '"/:id/pay"'), ("src/db/schema.ts", "priceCents")):
        [node] = await ask(editor, "nodesAt", uri=editor.uri(file), position=editor.position(file, needle))
        assert await run("giveVerdict", editor.uri(file), node["name"], "drop", "[Unused](x)")
        hover = await editor.hover(file, needle)
        assert "Priority DONT" in hover and "Verdict drop (expert 2" in hover and r"\[Unused\](x)" in hover
    assert sum("as drift" in one.message for one in editor.client.messages) == 1

    editor.open(SPEC)
    assert await run("withdraw", first["root"], first["name"])
    # The buffer is now behind the file, but has no edits.
    assert await run("withdraw", first["root"], node["name"])
    on_disk = (editor.root / SPEC).read_text()
    editor.replace(SPEC, '"operations": [', '"operations": [{"id": "mine"},')
    assert not await run("withdraw", first["root"], "POST /api/orders/{id}/pay")
    assert "unsaved changes" in editor.client.messages[-1].message
    assert (editor.root / SPEC).read_text() == on_disk and json.loads(on_disk)

    editor.replace(SPEC, '"drop"', '"burn"')
    assert [one["kind"] for one in await ask(editor, "review")] == ["fault"]
