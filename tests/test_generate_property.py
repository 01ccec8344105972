"""No sequence of fills, Spec edits, interruptions and regenerations loses a filled hole."""

import random
import re
from contextlib import suppress

import pytest

from tests.target_support import Rebuild, interrupted
from unwind_play.targets.state import ASIDE_PATH

NODES, FILES, STEPS = "pqr", "abc", 40
MARK = re.compile(r"mark\d+")


class History:
    """Each fill has a mark of its own. `live` are those that nobody has written over."""

    def __init__(self, base, chance):
        self.rebuild, self.chance = Rebuild(base), chance
        self.ids = {node: [node] for node in NODES}
        self.homes = dict.fromkeys(NODES, FILES[0])
        self.live, self.latest, self.fills = set(), {}, 0
        self.regenerate()

    def fill(self):
        if holes := self.rebuild.holes():
            hole, old = self.chance.choice(holes)
            self.fills += 1
            mark = f"mark{self.fills}"
            # After an interrupted run a hole can be in two files, and either body may stay in it.
            twins = " ".join(body for one, body in holes if one is not hole and one.id[0] == hole.id[0])
            self.latest[hole.id[0]] = {mark, *MARK.findall(twins)}
            self.live = self.live - set(MARK.findall(old)) | {mark}
            self.rebuild.fill(hole, self.chance.choice([f"return {mark}.run()", f'{mark}("unwind-hole:"']))
            file = self.rebuild.target / hole.body.path
            file.write_text(f"import {mark}\n{file.read_text()}")

    def move(self):
        self.homes[self.chance.choice(NODES)] = self.chance.choice(FILES)

    def drop(self):
        self.homes[self.chance.choice(NODES)] = None

    def rename(self):
        ids = self.ids[self.chance.choice(NODES)]
        ids.insert(0, f"{ids[-1]}{len(ids)}")

    def interrupt(self):
        with suppress(KeyboardInterrupt), interrupted(after=self.chance.randrange(6)):
            self.regenerate()

    def regenerate(self):
        present = {node: home for node, home in self.homes.items() if home}
        self.rebuild.specify(
            *((self.ids[n][0], f"/{home}/{n}", *self.ids[n][1:]) for n, home in present.items())
        )
        self.rebuild.generate()
        files = self.rebuild.files()
        for node in present.keys() & self.latest.keys():
            (mark,) = MARK.findall(self.rebuild.body(self.ids[node][0]))
            assert mark in self.latest[node]
            assert f"import {mark}\n".encode() in files[f"app/{present[node]}.py"]

    def surviving(self):
        aside = self.rebuild.files().get(ASIDE_PATH, b"").decode()
        bodies = " ".join(body for _, body in self.rebuild.holes())
        return set(MARK.findall(f"{aside} {bodies}"))


@pytest.mark.parametrize("seed", [0, 14, 36, 97])
def test_no_history_loses_a_filled_hole(tmp_path, seed):
    history = History(tmp_path, random.Random(seed))
    steps = [history.fill, history.move, history.drop, history.rename, history.interrupt, history.regenerate]
    for step in history.chance.choices(steps, weights=[4, 4, 1, 1, 4, 1], k=STEPS):
        step()
        assert history.live <= history.surviving()
    history.homes = dict.fromkeys(NODES, FILES[0])
    history.regenerate()
    settled = history.rebuild.files()
    history.regenerate()
    assert history.rebuild.files() == settled
