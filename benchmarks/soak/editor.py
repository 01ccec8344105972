"""An editor's buffers and folders, and what it tells the server about them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.soak.client import Client, Json
from benchmarks.soak.project import write

_CHANGED = 2


@dataclass
class Buffer:
    text: str
    version: int = 1
    history: list[str] = field(default_factory=list)


class Editor:
    def __init__(self, client: Client, folders: list[Path], *, is_watching: bool) -> None:
        self.client, self.folders = client, folders
        self.buffers: dict[Path, Buffer] = {}
        self._is_watching = is_watching
        client.start(folders, is_watching=is_watching)

    def text(self, file: Path) -> str:
        return self.buffers[file].text if file in self.buffers else file.read_text(encoding="utf-8")

    def open(self, file: Path) -> Buffer:
        if file not in self.buffers:
            buffer = self.buffers[file] = Buffer(self.text(file))
            item = {"uri": file.as_uri(), "languageId": "", "version": 1, "text": buffer.text}
            self.client.notify("textDocument/didOpen", {"textDocument": item})
        return self.buffers[file]

    def close(self, file: Path) -> None:
        if self.buffers.pop(file, None):
            self.client.notify("textDocument/didClose", document(file))

    def replace(self, file: Path, start: int, end: int, new: str) -> None:
        buffer = self.open(file)
        where = {"start": position(buffer.text, start), "end": position(buffer.text, end)}
        buffer.history.append(buffer.text)
        self._change(file, buffer.text[:start] + new + buffer.text[end:], {"range": where, "text": new})

    def set_text(self, file: Path, text: str) -> None:
        self._change(file, text, {"text": text})

    def save(self, file: Path) -> None:
        write(file, self.buffers[file].text)
        self.client.notify("textDocument/didSave", document(file))
        self.report([file])

    def report(self, paths: Iterable[Path]) -> None:
        changes = [{"uri": path.as_uri(), "type": _CHANGED} for path in paths]
        if self._is_watching:
            self.client.notify("workspace/didChangeWatchedFiles", {"changes": changes})

    def toggle_folder(self, folder: Path) -> None:
        event: Json = {"added": [], "removed": []}
        is_open = folder in self.folders
        event["removed" if is_open else "added"].append({"uri": folder.as_uri(), "name": folder.name})
        (self.folders.remove if is_open else self.folders.append)(folder)
        self.client.notify("workspace/didChangeWorkspaceFolders", {"event": event})

    def settle(self) -> Json:
        return self.client.call("unwind/status", {"audited": True})

    def _change(self, file: Path, text: str, change: Json) -> None:
        buffer = self.buffers[file]
        buffer.text, buffer.version = text, buffer.version + 1
        versioned = {"uri": file.as_uri(), "version": buffer.version}
        self.client.notify("textDocument/didChange", {"textDocument": versioned, "contentChanges": [change]})


def document(file: Path) -> dict[str, Json]:
    return {"textDocument": {"uri": file.as_uri()}}


def position(text: str, offset: int) -> dict[str, int]:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return {"line": text.count("\n", 0, offset), "character": len(line.encode("utf-16-le")) // 2}
