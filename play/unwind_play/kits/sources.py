"""A kit's files, read once into memory, so that what was trusted is what runs."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from unwind_analysis.drift.tree import TreeError, data_of, parse_tree
from unwind_analysis.text import Text
from unwind_play.kits.errors import KitError

MANIFEST = "kit.yaml"
MOST_BYTES = 20_000_000
SHIPPED = Path(__file__).parent / "shipped"

_PARTS = (MANIFEST, "profile.yaml", "conventions.yaml", "type-map.yaml")
_FOLDERS = ("blueprints", "recipes", "templates", "fixtures")
_LITTER = ("__pycache__", ".DS_Store", ".git")

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Source:
    """One kit, without what it extends. `place` is its folder, or its URL and version."""

    origin: Literal["shipped", "folder", "git"]
    place: str
    files: Mapping[str, bytes] = field(repr=False)
    commit: str | None = None

    @property
    def digest(self) -> str:
        """It leaves out the fixtures, which no recipe can read."""
        whole = hashlib.sha256()
        for path, data in sorted(self.files.items()):
            if not path.startswith("fixtures/"):
                whole.update(os.fsencode(path) + b"\0" + hashlib.sha256(data).digest())
        return whole.hexdigest()

    def name_of(self, path: str) -> str:
        return f"{self.place}/{path}"

    def text(self, path: str) -> str:
        try:
            return self.files[path].decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError as error:
            raise KitError(f"{self.name_of(path)}: it is not UTF-8") from error

    def data(self, path: str) -> Any:
        text = Text.of(self.text(path))
        try:
            found = data_of(parse_tree(path, text).root) if text.data.strip() else None
        except TreeError as error:
            raise KitError(f"{self.name_of(path)}:{text.line_of(error.offset) + 1}: {error}") from error
        return {} if found is None else found

    def read(self, path: str, model: type[Model]) -> Model:
        return validated(model, self.data(path), self.name_of(path))


def validated(model: type[Model], data: Any, file: str, *above: str) -> Model:
    """A key with nothing after it counts as left out."""
    given = {key: one for key, one in data.items() if one is not None} if isinstance(data, dict) else data
    try:
        return model.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(str(step) for step in (*above, *fault["loc"]) if step != "[key]") or "it"
        cause = {
            "missing": "is missing",
            "extra_forbidden": "is no key that Unwind knows",
            "model_type": "should be a mapping",
            "dict_type": "should be a mapping",
            "too_short": "is empty",
        }.get(fault["type"], fault["msg"].partition(" ")[2].replace("a valid ", "a "))
        raise KitError(f"{file}: {name} {cause}") from error


def is_part(path: str) -> bool:
    steps = path.split("/")
    return (path in _PARTS or steps[0] in _FOLDERS) and not any(one in _LITTER for one in steps)


def shipped_names() -> list[str]:
    return sorted(one.parent.name for one in SHIPPED.glob(f"*/{MANIFEST}"))


def read_folder(folder: Path) -> Source:
    root, files, size = Path(os.path.realpath(folder)), {}, 0
    try:
        if not (root / MANIFEST).is_file():
            raise KitError(f"{folder}: {f'it has no {MANIFEST}' if root.is_dir() else 'it is no folder'}")
        for file in _files(root, root):
            if (size := size + file.stat().st_size) > MOST_BYTES:
                raise KitError(f"{folder}: the kit is larger than {MOST_BYTES // 1_000_000} MB")
            files[file.relative_to(root).as_posix()] = file.read_bytes()
    except OSError as error:
        raise KitError(f"{error.filename or folder}: {error.strerror}") from error
    return Source("shipped" if root.parent == SHIPPED.resolve() else "folder", str(root), files)


def _files(root: Path, folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if not is_part(entry.relative_to(root).as_posix()):
            continue
        # Some installers link each file of a package to their own cache.
        if entry.is_symlink() and root.parent != SHIPPED.resolve():
            raise KitError(f"{entry}: it is a symbolic link, and a kit may have none")
        if entry.is_dir():
            yield from _files(root, entry)
        elif entry.is_file():
            yield entry
