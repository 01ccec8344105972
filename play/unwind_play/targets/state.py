"""What Play stores in a target's docs/unwind. It holds no absolute path and no time."""

import json
import os
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from unwind_analysis.saved.rebuilds import STATE_PATH as STATE_PATH
from unwind_play.targets import folder
from unwind_play.targets.folder import TargetError

OWN_FOLDER = "docs/unwind"
MAP_PATH = f"{OWN_FOLDER}/map.json"
HOLES_PATH = f"{OWN_FOLDER}/holes.json"
ASIDE_PATH = f"{OWN_FOLDER}/set-aside.json"
COPIES_FOLDER = f"{OWN_FOLDER}/replaced"
STORED_PATHS = (STATE_PATH, MAP_PATH, HOLES_PATH, ASIDE_PATH)

_FORMAT = 1


class _Data(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class Stored(_Data):
    format_version: int = Field(default=_FORMAT, ge=_FORMAT, le=_FORMAT)


class Pin(_Data):
    """A `reference` that starts with a dot is a folder, from the target."""

    reference: str
    name: str
    version: str
    profile: str | None = None
    blueprint: str | None = None


class FileRecord(_Data):
    """The fingerprints of what the generator put around the holes and into each, and what it imported."""

    frames: list[str]
    holes: dict[str, list[str]] = {}
    imports: list[str] = []


class State(Stored):
    """`spec` and `scenarios` are paths from the target. `map` has the files that carry each node's id."""

    kit: Pin
    spec: str
    scenarios: str | None = None
    service: str | None = None
    slices: list[str] = []
    is_interrupted: bool = False
    files: dict[str, FileRecord] = {}
    map: dict[str, list[str]] = Field(default={}, exclude=True)

    def spec_file(self, target: Path) -> Path:
        return _from_target(target, self.spec)

    def scenario_folder(self, target: Path) -> Path | None:
        """Return the pinned one. Without it, the scenarios are those beside the Spec."""
        return _from_target(target, self.scenarios) if self.scenarios else None

    def kit_reference(self, target: Path) -> str:
        """Return what `load_kit` takes."""
        reference = self.kit.reference
        return str(_from_target(target, reference)) if reference.startswith(".") else reference


class SourceMap(Stored):
    nodes: dict[str, list[str]]


class ListedHole(_Data):
    """`convention` is the kind that can fill it, and `reason` says why none can."""

    id: str
    kind: str
    file: str
    nodes: list[str]
    doc: str | None = None
    convention: str | None = None
    reason: str | None = None


class HoleList(Stored):
    holes: list[ListedHole]


class Work(_Data):
    """What someone wrote in a hole. One that is `displaced` by other work never returns by itself."""

    id: str
    kind: str
    file: str
    indent: str
    lines: list[str]
    imports: list[str] = []
    reason: Literal["gone", "moving", "displaced"] = "gone"


class SetAside(Stored):
    bodies: list[Work]


_S = TypeVar("_S", bound=Stored)


def read_state(target: Path) -> State | None:
    """Return nothing for a folder that is no target. It raises TargetError."""
    state = read_stored(target, STATE_PATH, State)
    if state is not None:
        try:
            state.map = found.nodes if (found := read_stored(target, MAP_PATH, SourceMap)) else {}
        except TargetError:
            # It is derived, and the next run writes it again.
            state.map = {}
    return state


def required_state(target: Path) -> State:
    state = read_state(target)
    if state is None:
        raise TargetError(f"{target} has no {STATE_PATH}, which `unwind play generate` writes")
    return state


def read_stored(target: Path, path: str, kind: type[_S]) -> _S | None:
    data = folder.read(target, path)
    if data is None:
        return None
    try:
        written = json.loads(data)
        version = written.get("formatVersion") if isinstance(written, dict) else None
        if isinstance(version, int) and version != _FORMAT:
            raise TargetError(
                f"{target / path} has the format {version}, and this version of Unwind "
                f"reads {_FORMAT}; upgrade Unwind"
            )
        return kind.model_validate(written)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc'])) or 'it'}: {fault['msg']}"
    except (ValueError, RecursionError) as error:
        cause = f"it is not JSON: {error}"
    raise TargetError(f"{target / path} cannot be read: {cause}. Mend it, or move it away")


def stored_bytes(stored: Stored) -> bytes:
    data = stored.model_dump(by_alias=True, exclude_defaults=True)
    text = json.dumps({"formatVersion": _FORMAT} | data, indent=2, ensure_ascii=False)
    return f"{text}\n".encode(errors="backslashreplace")


def seen_from(target: Path, file: Path) -> str:
    try:
        path = Path(os.path.relpath(file.resolve(), target.resolve())).as_posix()
    except ValueError:
        # On Windows, no relative path leads to another drive.
        return file.resolve().as_posix()
    return path if path.startswith("../") else f"./{path}"


def _from_target(target: Path, path: str) -> Path:
    return Path(os.path.normpath(target.resolve() / path))
