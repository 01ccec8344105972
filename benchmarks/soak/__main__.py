"""Run the soak. It exits 1 at the first fault, and names the seed that replays it. It needs Linux's /proc."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.soak.run import soaking

UNWIND = str(Path(sys.executable).with_name("unwind"))
STRETCH = 200
WARM_UP_SHARE = 0.2
MOST_GROWTH = 0.1
# The server's last work, a full collection, comes after a pause of 10 s.
WINDING_DOWN_SECONDS = 15
IDLE_SECONDS = 20
MOST_IDLE_SHARE = 0.002


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--operations", type=int, default=10_000)
    parser.add_argument("--watcher", choices=("editor", "server"), default="editor")
    given = parser.parse_args()
    megabytes = []
    with (
        tempfile.TemporaryDirectory() as folder,
        soaking(
            [UNWIND, "lsp"], Path(folder).resolve(), given.seed, is_watching=given.watcher == "editor"
        ) as soak,
    ):
        client = soak.client
        for start in range(0, given.operations, STRETCH):
            faults = soak.stretch(min(STRETCH, given.operations - start))
            megabytes.append(client.megabytes())
            print(f"{soak.user.done.total()} operations, {megabytes[-1]:.0f} MB", file=sys.stderr)
            if faults:
                print(*faults, f"Replay with --seed {given.seed} --watcher {given.watcher}", sep="\n")
                return 1
        time.sleep(WINDING_DOWN_SECONDS)
        seconds, wakings = client.activity_within(IDLE_SECONDS)
    warm = max(megabytes[: max(1, round(len(megabytes) * WARM_UP_SHARE))])
    growth = max(megabytes) / warm - 1
    print(", ".join(f"{name.replace('_', ' ')} {times}" for name, times in soak.user.done.most_common()))
    print(f"{len(megabytes)} checkpoints equal a fresh scan")
    print(f"{client.asked} requests got one answer each, {client.cancelled} of them that it was cancelled")
    print(f"Memory: {warm:.0f} MB after warm-up, at most {max(megabytes):.0f} MB later ({growth:+.1%})")
    print(f"Idle for {IDLE_SECONDS} s: {seconds:.2f} CPU s, {wakings} wake-ups")
    return int(growth >= MOST_GROWTH or seconds > IDLE_SECONDS * MOST_IDLE_SHARE)


sys.exit(main())
