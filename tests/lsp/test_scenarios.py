"""Scenarios in the editor: lenses, runs, failures on handlers, and help in their files."""

import asyncio
import json
import subprocess
import sys
import threading

import pytest
from lsprotocol import types

from tests.lsp.conftest import ORDERS
from tests.lsp.editor import TIMEOUT, Editor
from tests.parity.services import run, serving, write_scenarios
from tests.support import in_process

FILE = "docs/unwind/scenarios/orders.yaml"
SPEC = "docs/unwind/spec.json"
PAY = "endpoint:src/routes/orders.ts:POST /api/orders/{id}/pay"
SCENARIOS = f"""\
- id: pays
  covers: ["{PAY}", "table:src/db/schema.ts:orders"]
  steps:
    - when: {{http: {{method: POST, path: /api/orders}}}}
      then: {{status: 201}}
    - when: {{http: {{method: POST, path: /api/orders/1/pay}}}}
      then: {{json: {{status: paid}}}}
- id: pays-too
  when: {{http: {{method: POST, path: /api/orders/1/pay}}}}
  then: {{json: {{status: paid}}}}
- id: lists
  when: {{http: {{path: /api/orders}}}}
  then: {{status: 200}}
  record: true
"""
RIGHT = {
    "POST /api/orders": (201, {}),
    "POST /api/orders/1/pay": (200, {"status": "paid"}),
    "GET /api/orders": (200, []),
}
WRONG = RIGHT | {"POST /api/orders/1/pay": (200, {"status": "[a](b)\u202e\n"})}


@pytest.fixture
def shop(shop):
    write_scenarios(shop, orders=SCENARIOS)
    return shop


async def shows(editor, name, *titles):
    """Wait for just these lenses that run scenarios, and return their commands."""
    commands = []
    try:
        async with asyncio.timeout(TIMEOUT):
            while [one.title for one in commands] != list(titles):
                await asyncio.sleep(0.03)
                lenses = (one.command for one in await editor.lenses(name))
                commands = [one for one in lenses if one.title.startswith(("Run", "Cancel", "Not"))]
    except TimeoutError:
        assert [one.title for one in commands] == list(titles)
    return commands


def failures(editor, name=ORDERS):
    return [
        one for one in editor.client.diagnostics.get(editor.uri(name), ()) if one.code == "failed-scenario"
    ]


def allow(editor, url, project=None, **more):
    editor.configure(scenarioServices=[{"project": str(project or editor.root), "baseUrl": url, **more}])


def files_of(root):
    return {one: one.read_bytes() for one in root.rglob("*") if one.is_file()}


async def test_a_run_from_the_lens_marks_the_handler_until_it_passes(editor):
    listing, paying = await shows(editor, ORDERS, "Run 1 scenario", "Run 2 scenarios")
    before, answers = files_of(editor.root), dict(WRONG)
    with serving(answers) as service:
        allow(editor, service.url, sandbox=True)
        assert await editor.run(paying) == {"pays": "failed", "pays-too": "failed"}
        await editor.run(listing)
        await shows(editor, ORDERS, "Run 1 scenario: passed", "Run 2 scenarios: failed")
        (failure,) = failures(editor)
        assert (
            editor.text(ORDERS).splitlines()[failure.range.start.line].startswith("async function payOrder")
        )
        assert failure.message.splitlines() == [
            f"pays and 1 more failed on {service.url}:",
            "step 2, POST /api/orders/1/pay",
            "  $.status",
            '  - "paid"',
            '  + "[a](b) \\n"',
        ]
        links = [(one.message, one.location.range.start.line) for one in failure.related_information]
        assert links == [("Step 2 of pays", 5), ("pays-too", 8)]
        assert any("running scenarios" in str(one) for one in editor.client.progress_reports.values())

        editor.replace(ORDERS, "res.json(paid)", "res.json({ ...paid })")
        await shows(editor, ORDERS, "Run 1 scenario: passed", "Run 2 scenarios: failed (out of date)")
        assert [one.severity for one in failures(editor)] == [types.DiagnosticSeverity.Information]
        answers.update(RIGHT)
        await editor.run(paying)
        assert failures(editor) == []
        assert "unsaved changes" in editor.client.messages[-1].message

    editor.replace(FILE, "status: 201", "status: 2XX")
    await shows(editor, FILE, "Run scenario: passed (out of date)", *["Run scenario: passed"] * 2)
    await editor.run(listing)
    await shows(editor, ORDERS, "Run 1 scenario: error", "Run 2 scenarios: 1 passed, 1 passed (out of date)")
    assert editor.client.messages[-1].type == types.MessageType.Error
    assert "gave no answer" in editor.client.messages[-1].message
    assert failures(editor) == []
    assert files_of(editor.root) == before


async def test_only_the_users_entry_for_this_project_sends_anything(editor):
    listing, paying = await shows(editor, ORDERS, "Run 1 scenario", "Run 2 scenarios")
    release = threading.Event()
    with serving(lambda _: (release.wait(TIMEOUT), (200, []))[1]) as service:
        entry = {"project": str(editor.root), "baseUrl": service.url, "sandbox": True}
        pulled = {"scenarioServices": [entry], "unwind": {"scenarioServices": [entry]}, "folding": False}
        editor.client.set_configuration(pulled, section="unwind")
        editor.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))
        await editor.settle()
        await editor.run(listing)
        allow(editor, service.url, editor.root.parent, sandbox=True)
        await editor.run(listing)
        assert ["has no address" in one.message for one in editor.client.messages] == [True, True]

        allow(editor, service.url)
        await editor.run(paying)
        assert "pays: it needs a sandbox for POST /api/orders" in editor.client.messages[-1].message
        assert service.requests == []

        running = asyncio.ensure_future(editor.run(listing))
        await editor.until(lambda: service.requests)
        cancel, _ = await shows(editor, ORDERS, "Cancel this run", "Run 2 scenarios: not runnable")
        assert await editor.run(cancel)
        await running
        release.set()
    assert editor.client.messages[-1].message == "The run was cancelled after 0 of 1 scenario."
    await shows(editor, ORDERS, "Run 1 scenario", "Run 2 scenarios: not runnable")


async def test_a_scenario_file_has_faults_hovers_definitions_and_completion(unstarted):
    editor = unstarted
    in_process("spec", editor.root, "-o", editor.root / SPEC)
    await editor.start()
    editor.open(FILE)
    await shows(editor, FILE, *["Run scenario"] * 3)
    assert await editor.definitions(FILE, "endpoint:") == [(ORDERS, "payOrder")]
    assert await editor.definitions(FILE, "table:") == [("src/db/schema.ts", "")]
    hover = await editor.hover(FILE, "endpoint:")
    assert "`POST /api/orders/{id}/pay`" in hover and "Covered by 1 scenario" in hover

    editor.pick = "pays-too: not run"
    (going,) = [one.command for one in await editor.lenses(ORDERS) if one.command.title == "Go to scenarios"]
    await editor.run(going)
    assert [editor.shown(one.uri, one.selection) for one in editor.client.shown_documents] == [
        (FILE, "pays-too")
    ]

    editor.replace(FILE, "{id}/pay", "{id}/pai")
    editor.replace(FILE, "id: lists", "id: pays")
    editor.replace(FILE, "pays-too\n", "pays-too\n  recrod: true\n")
    editor.replace(FILE, "then: {status: 200}", "then: {stauts: 200}")
    faults = [
        ("unknown-node", f'"{PAY[:-1]}i"'),
        ("invalid-scenario", "recrod"),
        ("invalid-scenario", "pays"),
    ]
    await shows(
        editor, FILE, "Run scenario", "Not runnable: no driver runs then.stauts; did you mean status?"
    )
    await editor.until(lambda: editor.published(FILE) == faults)
    await editor.run(types.Command("", "unwind.runScenarios", arguments=[editor.uri(FILE), []]))
    assert f"{FILE}:9: recrod is no known key; did you mean record?" in editor.client.messages[-1].message
    (editor.root / FILE).write_text(editor.text(FILE))
    checked = [
        one for one in json.loads(run("check", editor.root, "--format", "json").text) if one["path"] == FILE
    ]
    assert [one["message"] for one in checked] == [
        one.message for one in editor.client.diagnostics[editor.uri(FILE)]
    ]
    assert checked[0]["message"].endswith(f"Did you mean {PAY}?")

    for written, completed in {
        "covers: |": "covers: ID",
        'covers: ["a", "end|point"]': 'covers: ["a", ID]',
        "covers: [\n  a,\n  end|\n]": "covers: [\n  a,\n  ID\n]",
        "- covers:\n  - a\n  - endpoint:src|/x # why": "- covers:\n  - a\n  - ID # why",
        "- covers:\n  - a\n- |": None,
        "covers: [a]\nsteps:\n  - |": None,
        'covers: ["a"|': None,
    }.items():
        text = written.replace("|", "")
        editor.replace(FILE, editor.text(FILE), text)
        place = editor.position(FILE, written.partition("|")[0], after=True)
        items = await editor.client.text_document_completion_async(
            types.CompletionParams(editor.document(FILE), place)
        )
        for one in (one for one in items or () if one.label == PAY):
            editor.apply(types.WorkspaceEdit({editor.uri(FILE): [one.text_edit]}))
        assert editor.text(FILE) == (completed or text).replace("ID", f'"{PAY}"')


async def test_a_terminals_run_shows_in_its_own_project_alone(editor, shop, encoding):
    with serving(RIGHT) as service:
        await asyncio.to_thread(run, "observe", shop, "--base-url", service.url, "--sandbox")
    await shows(editor, ORDERS, "Run 1 scenario: passed", "Run 2 scenarios: passed")

    new = shop.with_name("new")
    in_process(
        "play", "generate", "--spec", shop / SPEC, "--kit", "hono-drizzle-zod", "--target", new, "--no-fill"
    )
    target = Editor(new, encoding)
    await target.start()
    try:
        listing, _ = await shows(target, ORDERS, "Run 1 scenario", "Run 2 scenarios")
        with serving(WRONG | {"GET /api/orders": (200, [1])}) as service:
            options = ("--target", new, "--base-url", service.url, "--sandbox", "--only", "pays")
            await asyncio.to_thread(run, "play", "parity", *options)
            await shows(target, ORDERS, "Run 1 scenario", "Run 2 scenarios: failed")
            (failure,) = failures(target)
            assert failure.range.start.line == failure.range.end.line
            link = failure.related_information[0].location
            assert (link.uri, link.range.start.line) == (editor.uri(FILE), 5)
            allow(target, service.url)
            await target.run(listing)
        await shows(target, ORDERS, "Run 1 scenario: failed", "Run 2 scenarios: failed")

        outside = f"../{shop.name}/{FILE}"
        target.spellings[outside] = editor.uri(FILE)
        target.open(outside)
        await shows(target, outside, *["Run scenario in new: failed"] * 3)
        target.replace(outside, "id: lists", "id: pays")
        await target.until(lambda: target.published(outside) == [("invalid-scenario", "pays")])
    finally:
        await target.stop()
    await shows(editor, ORDERS, "Run 1 scenario: passed", "Run 2 scenarios: passed")


def test_a_project_with_no_scenarios_imports_nothing_of_them(root):
    script = f"""
import asyncio, sys
from unwind_server.lsp import build_server

async def main():
    server, told = build_server(), []
    server.when_current.clear()
    server.tell = told.append
    server.open_root({str(root)!r})
    await server.protocol.fm.commands["unwind.runScenarios"]("", [])
    print(told, [one for one in sys.modules if {{"scenarios", "parity", "httpx"}} & {{*one.split(".")}}])

asyncio.run(main())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=TIMEOUT)
    assert done.stdout.endswith("derives some.'] []\n"), done.stdout + done.stderr
