"""The files under `docs/unwind/slices/`, and what is computed from them. See `docs/slices.md`."""

from typing import Any, Literal

from pydantic import Field

from unwind_model.spec import Node

FORMAT_VERSION = 1
ID_PATTERN = r"[a-z0-9][a-z0-9_-]{0,62}"

SLICE_FILE = "slice.json"
MARKS_FILE = "marks.json"
FRAGMENT_FILE = "spec.fragment.json"
VERIFY_FILE = "verify.json"
# A fragment is a Spec with a `Cut` under this key.
CUT_KEY = "x-unwind-slice"

State = Literal[
    "proposed", "claimed", "covered", "specified", "accepted", "building", "verified", "cut-over", "reopened"
]


def slice_path(slice_id: str, file: str) -> str:
    """Return the path from `docs/unwind/`."""
    return f"slices/{slice_id}/{file}"


class _Plain(Node):
    def to_data(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class Stored(_Plain):
    format_version: int = FORMAT_VERSION


class Seam(_Plain):
    """What a slice needs of another `slice`: these `ids`, by so many `uses`, and so many files' `imports`."""

    slice: str
    ids: list[str] = Field(default=[])
    uses: int = 0
    imports: int = 0


class Stamp(_Plain):
    """Digests of the slice as it was proposed, and of each path and route that has had its effect."""

    proposal: str | None = None
    scope: str = ""


class Slice(Stored):
    """`members` has each id's digest. `id` is the folder's name, and is not stored."""

    id: str = ""
    name: str = ""
    blueprint: str | None = None
    paths: list[str] = Field(default=[])
    routes: list[str] = Field(default=[])
    cohesion: float | None = None
    seams: list[Seam] = Field(default=[])
    members: dict[str, str] = Field(default={})
    stamp: Stamp = Stamp()


class Mark(_Plain):
    """`digest` is the slice's at the time. A claim has none, as it outlasts any change."""

    by: str
    date: str
    digest: str | None = None


class Marks(Stored):
    claimed: Mark | None = None
    accepted: Mark | None = None
    cut_over: Mark | None = None


class Note(_Plain):
    """Something that a person added to the node `id`, at a path within it."""

    id: str
    at: list[str]
    value: Any = None


class Cut(Stored):
    """What a fragment was cut from: the slice's `digest`, each node's, and the Spec's notes on them."""

    digest: str | None = None
    members: dict[str, str] = Field(default={})
    inherited: list[Note] = Field(default=[])


class Verified(Stored):
    """The last `unwind play verify` of a slice that had this `digest`."""

    digest: str
    must: int
    equivalent: int
    percent: int
    passed: bool
    counts: dict[str, int] = Field(default={})


class Problem(_Plain):
    path: str
    cause: str


class Changes(_Plain):
    """The ids that differ from the slice's `members`."""

    added: list[str] = Field(default=[])
    changed: list[str] = Field(default=[])
    removed: list[str] = Field(default=[])

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed)


class Status(_Plain):
    """`order` starts at 1. `bridges` are the slices that it needs and that come later, in its `cycle`.

    `documented` counts its ids that tagged docs cover. `outdated` are the states that a change has undone.
    """

    id: str
    name: str
    state: State
    order: int
    cycle: str | None = None
    bridges: list[str] = Field(default=[])
    blueprint: str | None = None
    digest: str
    size: int
    endpoints: int
    entities: int
    operations: int
    documented: int = 0
    cohesion: float
    seams: list[Seam] = Field(default=[])
    claimed: Mark | None = None
    accepted: Mark | None = None
    cut_over: Mark | None = None
    verified: Verified | None = None
    outdated: list[State] = Field(default=[])
    changes: Changes = Changes()


class Cycle(_Plain):
    """Slices that need each other, in the order in which to rebuild them."""

    name: str
    slices: list[str]


class Statuses(_Plain):
    """`slices` are in the rebuild order."""

    slices: list[Status] = Field(default=[])
    cycles: list[Cycle] = Field(default=[])
    problems: list[Problem] = Field(default=[])


class Side(_Plain):
    """What one file says. The saved Spec has no `slice` and no `path`, and what is absent no `value`."""

    slice: str | None = None
    path: str | None = None
    value: Any = None


class Conflict(_Plain):
    """The `sides` disagree on the `subject` of a node: on a scanned `fact`, or on a person's `note`."""

    id: str
    subject: str
    kind: Literal["fact", "note"]
    sides: list[Side]


class Overlap(_Plain):
    """An id that several `slices` have. `paths` are the files that have it."""

    id: str
    slices: list[str]
    paths: list[str]
