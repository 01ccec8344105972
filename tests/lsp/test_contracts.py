"""Contracts in the real server, with the real prover."""

import asyncio
import json
import os
import signal
import subprocess
import sys

import pytest
import yaml
from lsprotocol import types

from tests.lsp.editor import TIMEOUT, Editor
from tests.support import ROOT, invoke, write_files

SPEC, SAVED = "rules/account.yaml", "docs/unwind/spec.yaml"
ACCOUNT = (ROOT / "examples/contracts/account.yaml").read_text()
MISSPELT = ACCOUNT.replace("amount > 0", "'é😀' != '' and amont > 0")
# Its smallest answer has 16 digits.
HARD = """\
  - name: guess
    entity: Account
    input: {x: int, y: int, z: int}
    requires: ["x * x * x + y * y * y + z * z * z == 33"]
    ensures: ["balance == -1"]
"""


@pytest.fixture
async def editor(root, encoding, own_home):
    """It has no backend, and is not started."""
    editor = Editor(write_files(root, {SPEC: ACCOUNT}), encoding)
    yield editor
    await editor.stop()


def processes():
    listed = subprocess.run(["ps", "-wweo", "pid=,ppid=,stat=,args="], capture_output=True, text=True).stdout
    rows = (line.split(None, 3) for line in listed.splitlines())
    return {int(pid): (int(parent), command) for pid, parent, state, command in rows if state[0] != "Z"}


def provers(editor):
    """Return the ids of those that have this test's home, each with its server's."""
    own = {}
    for pid, (parent, command) in processes().items():
        if "proving_process" in command and os.environ["XDG_STATE_HOME"].encode() in environment_of(pid):
            own[pid] = parent
    return own


def environment_of(pid):
    try:
        with open(f"/proc/{pid}/environ", "rb") as file:
            return file.read()
    except OSError:
        return b""


needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="it tells its own processes by /proc")


async def lens(editor, words, on="withdraw", name=SPEC):
    async with asyncio.timeout(TIMEOUT):
        while True:
            for one in await editor.lenses(name):
                if editor.selected(name, one.range) == on and words in one.command.title:
                    return one.command
            await asyncio.sleep(0.05)


async def shows(editor, *codes, name=SPEC):
    await editor.until(lambda: sorted(code for code, _ in editor.published(name)) == sorted(codes))
    return editor.published(name)


def record(editor):
    """Keep each list of diagnostics that is published."""
    published = []

    class Recording(dict):
        def __setitem__(self, uri, found):
            published.append(found)
            super().__setitem__(uri, found)

    editor.client.diagnostics = Recording()
    return published


@needs_proc
async def test_a_counterexample_comes_stays_steady_and_goes(editor):
    await editor.start()
    editor.open(SPEC)
    before = await shows(editor, "refuted-contract")
    assert "amount" in editor.client.diagnostics[editor.uri(SPEC)][0].message
    title = (await lens(editor, "Prove again")).title
    assert title.startswith("1 refuted") and "1 refuted" in (await lens(editor, "again", "Account")).title
    hover = await editor.hover(SPEC, "withdraw\n")
    assert "Changes `Account.balance`" in hover and "**Refuted**" in hover and "```text" in hover
    process, published = provers(editor), record(editor)
    assert len(process) == 1

    editor.replace(SPEC, "operations:", "# é😀\n\noperations:")
    assert (await editor.lenses(SPEC))[-1].command.title == title
    assert await editor.diagnostics(SPEC) == before
    editor.replace(SPEC, "> 0", "> 1")
    await lens(editor, "Cancel")
    await lens(editor, "Prove again")
    assert published and all(len(one) == 1 for one in published)

    editor.replace(SPEC, "{amount: int}", "{amount: int")
    assert set(before) < set(await shows(editor, "refuted-contract", "invalid-document"))
    editor.replace(SPEC, "{amount: int", "{amount: int}")
    editor.replace(SPEC, "amount > 1", "0 < amount <= balance")
    await shows(editor)
    assert "refuted" not in (await lens(editor, "Prove again")).title
    assert "**Proved**: kept by `withdraw`" in await editor.hover(SPEC, ">= 0")
    assert provers(editor) == process
    editor.close(SPEC)
    await editor.until(lambda: not provers(editor))


@pytest.mark.parametrize("encoding", ["utf-8"])
async def test_lints_hovers_definitions_and_completion_need_no_proof(editor, tmp_path):
    predicates = "    predicates: {\"covers(sum: int)\": \"balance >= sum and '```<b>' != ''\"}\n"
    outside = str(tmp_path / "elsewhere.json")
    await editor.start(options={"proofs": False})
    editor.open(SPEC, MISSPELT.replace("    invariants", f"{predicates}    invariants"))
    editor.open(outside, json.dumps(yaml.safe_load(MISSPELT), indent=2))
    for name in (SPEC, outside):
        assert await shows(editor, "undefined-name", name=name) == [("undefined-name", "amont")]
    editor.close(outside)
    await editor.until(lambda: not editor.client.diagnostics[editor.uri(outside)])

    editor.replace(SPEC, "amont > 0", "covers(abs(amount))")
    await shows(editor)
    assert "**`amount: int`** · input, declared on [line 11]" in await editor.hover(SPEC, "amount))")
    assert "````text\nbalance >= sum and '```<b>' != ''\n````" in await editor.hover(SPEC, "covers(abs")
    assert "without its sign" in await editor.hover(SPEC, "abs(")
    assert "`proofs` is off" in await editor.hover(SPEC, "old(")
    assert await editor.hover(SPEC, "schemaVersion") is None
    for needle, declared in (("amount))", "amount"), ("covers(abs", '"covers(sum: int)"')):
        assert await editor.definitions(SPEC, needle) == [(SPEC, declared)]
    assert await editor.definitions(SPEC, "Account\n    input") == [(SPEC, "Account")]
    assert (await lens(editor, "")).title == "Prove"

    editor.replace(SPEC, 'covers(abs(amount))"]', "self.bal")
    asked = types.CompletionParams(editor.document(SPEC), editor.position(SPEC, "self.bal", after=True))
    offered = await editor.client.text_document_completion_async(asked)
    assert [(one.label, editor.selected(SPEC, one.text_edit.range)) for one in offered] == [
        ("id", "bal"),
        ("balance", "bal"),
    ]
    assert not provers(editor)


@needs_proc
async def test_a_hard_proof_holds_up_nothing_and_is_killed_in_every_way(editor):
    async def busy():
        await lens(editor, "1 refuted")
        assert "Cancel" in (await lens(editor, "", "guess")).title
        return provers(editor)

    async def ends(started):
        await editor.until(lambda: not started.keys() & provers(editor).keys())

    await editor.start(options={"proofTimeoutSeconds": 600})
    editor.open(SPEC, ACCOUNT + HARD)
    started = await busy()
    assert "Proving…" in await editor.hover(SPEC, "x * x")
    assert await editor.definitions(SPEC, "x * x") == [(SPEC, "x")]
    editor.replace(SPEC, "entities:", "entities: # a comment")
    await editor.settle()
    assert await busy() == started

    editor.replace(SPEC, "> 0", "> 1")
    await ends(started)
    started = await busy()
    assert await editor.run(await lens(editor, "Cancel")) is True
    await ends(started)

    again = asyncio.ensure_future(editor.run(await lens(editor, "Cancelled · Prove again")))
    await lens(editor, "Proving")
    started = await busy()
    editor.close(SPEC)
    await ends(started)
    assert (await again)["refuted"] == 1


@needs_proc
async def test_a_check_that_ignores_its_limit_is_killed_and_said_to_be(editor):
    await editor.start(options={"proofTimeoutSeconds": 0.5})
    editor.open(SPEC)
    await lens(editor, "Prove again")
    (idle,) = provers(editor)
    os.kill(idle, signal.SIGSTOP)
    editor.replace(SPEC, "> 0", "> 1")
    await lens(editor, "Stopped")
    await shows(editor, "unproved-contract")
    assert "overran its time limit" in editor.client.diagnostics[editor.uri(SPEC)][0].message
    await editor.until(lambda: not provers(editor))


@needs_proc
async def test_the_prover_ends_with_a_server_that_is_killed(root, own_home):
    editor = Editor(write_files(root, {SAVED: ACCOUNT + HARD, "z3.py": "raise SystemExit"}), "utf-16")
    await editor.start(options={"proofTimeoutSeconds": 600})
    # The saved Spec need not be open.
    await editor.until(lambda: ("refuted-contract", "withdraw") in editor.published(SAVED))
    (server,) = provers(editor).values()
    os.kill(server, signal.SIGKILL)
    await editor.until(lambda: not provers(editor))
    await editor.client.stop()


async def test_without_z3_the_user_is_told_once(editor, tmp_path, monkeypatch):
    write_files(tmp_path, {"path/z3.py": "raise ModuleNotFoundError('no z3', name='z3')"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "path"))
    await editor.start()
    editor.open(SPEC)
    await lens(editor, "Z3 is not installed")
    editor.replace(SPEC, "amount > 0", "amont > 0")
    await shows(editor, "undefined-name")
    await lens(editor, "Z3 is not installed")
    assert ["`prove`" in one.message for one in editor.client.messages] == [True]


def test_a_project_without_contracts_loads_none_of_this(root):
    scanned = "entities: [{name: A, lifecycles: [{field: s, transitions: [{action: pay, target: b}]}]}]\n"
    write_files(root, {SAVED: scanned, "api.yaml": "schemaVersion: 1\noperations: {a: {action: send}}\n"})
    script = """
import asyncio, pathlib, sys
from benchmarks.fuzz.client import Client
async def main(file):
    client = Client()
    await client.start()
    item = {"uri": file.as_uri(), "languageId": "yaml", "version": 1, "text": file.read_text()}
    client.notify("textDocument/didOpen", textDocument=item)
    for one in (file, file.parent / "docs/unwind/spec.yaml"):
        await client.request("unwind/status", audited=True)
        await client.request("workspace/executeCommand", command="unwind.prove", arguments=[one.as_uri()])
    print(client.faults, [one for one in sys.modules if ".contracts." in one or one == "z3"])
asyncio.run(main(pathlib.Path(sys.argv[1])))
"""
    done = subprocess.run([sys.executable, "-c", script, root / "api.yaml"], cwd=ROOT, capture_output=True)
    assert done.stdout.strip() == b"[] ['unwind_analysis.contracts.presence']", done.stderr


def test_check_reports_the_lints_of_the_saved_spec(root):
    write_files(root, {SAVED: MISSPELT})
    result = invoke("check", root, "--format", "json")
    found = [(one["code"], one["line"]) for one in json.loads(result.stdout) if "missing" not in one["code"]]
    assert (result.exit_code, found) == (1, [("undefined-name", 11)])
    write_files(root, {SAVED: MISSPELT.replace("    requires", "    # unwind-ignore\n    requires")})
    assert "undefined-name" not in invoke("check", root).stdout
