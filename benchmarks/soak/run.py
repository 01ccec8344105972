"""One soak: operations, with a checkpoint after each stretch of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.soak import project
from benchmarks.soak.checkpoint import differences
from benchmarks.soak.client import Client
from benchmarks.soak.editor import Editor
from benchmarks.soak.operations import User


class Soak:
    def __init__(self, client: Client, folder: Path, seed: int, *, is_watching: bool) -> None:
        repository, second = project.build(folder)
        self.client = client
        self.editor = Editor(client, [repository], is_watching=is_watching)
        self.user = User(self.editor, repository, second, seed)

    def stretch(self, operations: int) -> list[str]:
        """Return the faults so far."""
        for _ in range(operations):
            self.user.act()
        self.client.await_answers()
        return self.client.faults or list(differences(self.editor)) + self.client.faults


@contextmanager
def soaking(command: Sequence[str], folder: Path, seed: int, *, is_watching: bool) -> Iterator[Soak]:
    client = Client(command)
    try:
        yield Soak(client, folder, seed, is_watching=is_watching)
    finally:
        client.close()
