"""`make fuzz`. It exits 1 after any internal error, and prints the command that replays each."""

import argparse
import asyncio
import faulthandler
import os
import shlex
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from benchmarks.fuzz.asking import ask_about_file, ask_about_project
from benchmarks.fuzz.client import Client
from benchmarks.fuzz.damage import DAMAGES
from tests.support import ROOT, Case, load_cases, write_files
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.saved.reading import SAVED_PATHS

_FOLDERS = ("fixtures", "details", "flows", "graph")
_HANG_SECONDS = 180
# Notifications and the session's end, which ask nothing about a file.
_NO_QUESTIONS = ("shutdown", "exit", "/did")


async def fuzz(cases: dict[str, Case], seed: int) -> Client:
    client, told = Client(), set[str]()
    await client.start()
    for title, case in cases.items():
        replay = f"python -m benchmarks.fuzz --seed {seed} --only {shlex.quote(title)}"
        faulthandler.dump_traceback_later(_HANG_SECONDS, exit=True, file=sys.__stderr__ or 2)
        with tempfile.TemporaryDirectory() as folder:
            await _try_case(
                client, write_files(Path(folder).resolve(), case.files), Random(f"{seed} {title}")
            )
        for fault in sorted(set(client.faults) - told):
            print(f"{replay}\n{fault}", flush=True)
        told.update(client.faults)
    return client


async def _try_case(client: Client, root: Path, dice: Random) -> None:
    folders = [{"uri": root.as_uri(), "name": root.name}]
    client.notify("workspace/didChangeWorkspaceFolders", event={"added": folders, "removed": []})
    for file in sorted(one for one in root.rglob("*") if one.is_file() and one.stem != "kit"):
        uri, text = file.as_uri(), file.read_text()
        document = {"uri": uri, "languageId": "", "version": 0}
        client.notify("textDocument/didOpen", textDocument={**document, "text": text})
        for version, damage in enumerate(DAMAGES, 1):
            damaged, offset = damage(text, dice)
            edited = {"uri": uri, "version": version}
            client.notify("textDocument/didChange", textDocument=edited, contentChanges=[{"text": damaged}])
            await ask_about_project(client, root.as_uri())
            await ask_about_file(client, uri, damaged, offset, dice)
        client.notify("textDocument/didClose", textDocument={"uri": uri})
    client.notify("workspace/didChangeWorkspaceFolders", event={"added": [], "removed": folders})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="take the fixtures whose title holds this text")
    parser.add_argument("--sample", type=int, help="take so many fixtures, chosen by the seed")
    options = parser.parse_args()
    Machine.strict = True
    cases = {f"{folder}/{case.title}": case for folder in _FOLDERS for case in load_cases(folder)}
    for file in sorted((ROOT / "examples/contracts").glob("*.yaml")):
        cases[f"contracts/{file.stem}"] = Case(file.stem, {SAVED_PATHS[1]: file.read_text()}, [], [])
    titles = [title for title in cases if options.only in title]
    if options.sample:
        titles = Random(options.seed).sample(titles, min(options.sample, len(titles)))
    client = asyncio.run(fuzz({title: cases[title] for title in titles}, options.seed))
    faults, seconds = len(set(client.faults)), time.process_time()
    print(f"{len(titles)} fixtures, {client.requests} requests, {faults} faults, {seconds:.0f} CPU s")
    if unasked := sorted(one for one in client.unasked() if not any(word in one for word in _NO_QUESTIONS)):
        print(f"Never asked: {', '.join(unasked)}")
    return int(faults > 0)


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    # The analysis thread may still be at work, and the interpreter's clean-up would trip it.
    os._exit(status)
