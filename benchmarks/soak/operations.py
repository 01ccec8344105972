"""What a user does, chosen by a seed. No choice depends on the server's answers, so a seed replays."""

import random
import re
from collections import Counter
from concurrent.futures import Future
from pathlib import Path

from benchmarks.soak.client import Json
from benchmarks.soak.editor import Editor
from benchmarks.soak.project import BRANCHES, STEADY, git
from benchmarks.soak.requests import requests_at

_MOST_OPEN = 6
_FRAGMENTS = ("(", "{", '"', "'", "`", "/*", "}", ")", "\n", "def ", "end\n", ": ", "é😀", "\t- ", "#")
_NEVER_EMPTY = (
    "textDocument/hover",
    "textDocument/codeLens",
    "textDocument/documentSymbol",
    "unwind/flowsAt",
    "unwind/routesAt",
)


class User:
    def __init__(self, editor: Editor, repository: Path, second: Path, seed: int) -> None:
        self.done = Counter[str]()
        self._editor, self._repository, self._second = editor, repository, second
        self._random = random.Random(seed)
        self._weights = {
            self.type_a_letter: 22,
            self.break_code: 5,
            self.copy_or_cut_a_line: 6,
            self.undo: 14,
            self.save: 5,
            self.close: 3,
            self.ask: 20,
            self.ask_and_cancel: 6,
            self.ask_about_the_steady_file: 5,
            self.wait: 8,
            self.rename_a_file: 1,
            self.delete_a_file: 1,
            self.move_a_folder: 1,
            self.switch_branch: 2,
            self.toggle_a_workspace_folder: 1,
        }

    def act(self) -> None:
        """Each kind comes once before chance decides, so that a short run has them all."""
        untried = [one for one in self._weights if one.__name__ not in self.done]
        operation = (untried or self._random.choices([*self._weights], [*self._weights.values()]))[0]
        operation()
        self.done[operation.__name__] += 1

    def type_a_letter(self) -> None:
        file, offset = self._place()
        self._editor.replace(file, offset, offset, self._random.choice("abcxyz_"))

    def break_code(self) -> None:
        file, offset = self._place()
        end = min(offset + self._random.choice((0, 0, 3, 40)), len(self._editor.text(file)))
        self._editor.replace(file, offset, end, self._random.choice(_FRAGMENTS))

    def copy_or_cut_a_line(self) -> None:
        file, offset = self._place()
        text = self._editor.text(file)
        start, end = text.rfind("\n", 0, offset) + 1, text.find("\n", offset) + 1 or len(text)
        self._editor.replace(file, start, end, text[start:end] * self._random.choice((0, 2)))

    def undo(self) -> None:
        if edited := [(file, one) for file, one in self._editor.buffers.items() if one.history]:
            file, buffer = self._random.choice(edited)
            steps = self._random.randint(1, len(buffer.history))
            self._editor.set_text(file, buffer.history[-steps])
            del buffer.history[-steps:]

    def save(self) -> None:
        self._editor.save(self._open_file())

    def close(self) -> None:
        self._editor.close(self._open_file())

    def ask(self) -> None:
        file, offset = self._place()
        requests = requests_at(self._repository, file, self._editor.text(file), offset)
        self._editor.client.ask(*self._random.choice(requests))

    def ask_and_cancel(self) -> None:
        self.ask()
        self._editor.client.cancel_last()

    def ask_about_the_steady_file(self) -> None:
        """Whatever happens while the request is under way, its answer must not be empty."""
        file, client = self._repository / STEADY, self._editor.client
        method, text = self._random.choice(_NEVER_EMPTY), self._editor.text(file)
        params = dict(requests_at(self._repository, file, text, text.index("/steady")))[method]

        def check(answer: Future[Json]) -> None:
            if not answer.result():
                client.faults.append(f"an empty answer to {method}")

        client.ask(method, params).add_done_callback(check)

    def wait(self) -> None:
        self._editor.settle()

    def rename_a_file(self) -> None:
        file = self._random.choice(self._files())
        self._move(file, file.with_stem(_other_name(file.stem)))

    def delete_a_file(self) -> None:
        """A buffer stays open, as it does in VS Code. The second folder has no branch to restore it."""
        file = self._random.choice(self._files())
        if file.is_relative_to(self._repository):
            file.unlink()
            self._editor.report([file])

    def move_a_folder(self) -> None:
        folders = {one for file in self._files() for one in file.parents if self._repository in one.parents}
        folder = self._random.choice(sorted(folders))
        self._move(folder, folder.with_name(_other_name(folder.name)))

    def switch_branch(self) -> None:
        editor, before = self._editor, self._contents()
        git(self._repository, "switch", "--discard-changes", self._random.choice(BRANCHES))
        git(self._repository, "clean", "--force", "-d")
        after = self._contents()
        editor.report(sorted({file for file, _ in before.items() ^ after.items()}))
        for file in list(editor.buffers):
            if file in after:
                editor.set_text(file, after[file])
            else:
                editor.close(file)

    def toggle_a_workspace_folder(self) -> None:
        self._editor.toggle_folder(self._random.choice((self._second, self._repository / "billing")))

    def _move(self, old: Path, new: Path) -> None:
        """Only the two names are reported, even for a folder."""
        if not new.exists():
            old.rename(new)
            self._editor.report([old, new])
            for file in [one for one in self._editor.buffers if one.is_relative_to(old)]:
                self._editor.close(file)

    def _files(self) -> list[Path]:
        found = []
        for top in (self._repository, self._second):
            for entry in top.iterdir():
                if entry.name not in (".git", Path(STEADY).parts[0]):
                    found += [one for one in (entry, *entry.rglob("*")) if one.is_file()]
        return sorted(found)

    def _contents(self) -> dict[Path, str]:
        return {file: file.read_text(encoding="utf-8") for file in self._files()}

    def _open_file(self) -> Path:
        editor = self._editor
        if editor.buffers and self._random.random() < 0.8:
            return self._random.choice(list(editor.buffers))
        if len(editor.buffers) >= _MOST_OPEN:
            editor.close(next(iter(editor.buffers)))
        editor.open(file := self._random.choice(self._files()))
        return file

    def _place(self) -> tuple[Path, int]:
        """Choose the end of a word."""
        file = self._open_file()
        return file, self._random.choice(
            [0, *(one.end() for one in re.finditer(r"\w+", self._editor.text(file)))]
        )


def _other_name(name: str) -> str:
    return name.removesuffix("_moved") if name.endswith("_moved") else f"{name}_moved"
