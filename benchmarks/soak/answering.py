"""Time hovers, hints and lenses in a large application, while the server works out its details."""

import argparse
import math
import sys
import time
from itertools import cycle
from pathlib import Path

from benchmarks.soak.client import Client
from benchmarks.soak.editor import Editor, document, position

UNWIND = str(Path(sys.executable).with_name("unwind"))
# Longer than the pause after which the server takes up its background work.
LEAD_SECONDS = 1
GAP_SECONDS = 0.1
LINES_ON_SCREEN = 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("file", help="a file with routes, relative to the root")
    parser.add_argument("--rounds", type=int, default=60)
    given = parser.parse_args()
    root = given.root.resolve()
    client, file = Client([UNWIND, "lsp"]), root / given.file
    editor = Editor(client, [root], is_watching=True)
    text = editor.open(file).text
    editor.settle()
    places = [one["range"]["start"] for one in client.call("textDocument/codeLens", document(file))]
    screen = {"start": position(text, 0), "end": {"line": LINES_ON_SCREEN, "character": 0}}
    time.sleep(LEAD_SECONDS)
    times: dict[str, list[float]] = {"hover": [], "inlayHint": [], "codeLens": []}
    busy_since, started = client.activity()[0], time.monotonic()
    for _, place in zip(range(given.rounds), cycle(places)):
        for name, more in (
            ("hover", {"position": place}),
            ("inlayHint", {"range": screen}),
            ("codeLens", {}),
        ):
            asked = time.perf_counter()
            client.call(f"textDocument/{name}", {**document(file), **more})
            times[name].append((time.perf_counter() - asked) * 1000)
            time.sleep(GAP_SECONDS)
    share = (client.activity()[0] - busy_since) / (time.monotonic() - started)
    client.close()
    print(f"{len(places)} lenses; the server used {share:.0%} of a core")
    for name, own in times.items():
        p50, p95 = (sorted(own)[math.ceil(part * len(own)) - 1] for part in (0.5, 0.95))
        print(f"{name}: p50 {p50:.0f} ms, p95 {p95:.0f} ms, longest {max(own):.0f} ms")


if __name__ == "__main__":
    main()
