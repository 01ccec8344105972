"""What the team server and its clients say to each other. docs/server.md describes each route."""

import base64
import hashlib
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from unwind_model.slices import Problem
from unwind_model.spec import Priority, Provenance

NAME_PATTERN = "[a-z0-9][a-z0-9_-]{0,62}"

# Each includes those before it.
Scope = Literal["read", "write", "admin"]
SCOPES: tuple[Scope, ...] = ("read", "write", "admin")


def _one_line(text: str) -> str:
    if not text.strip() or not text.isprintable() or "<" in text or ">" in text:
        raise ValueError("should be one line of text, without < or >")
    return text.strip()


Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]
ObjectId = Annotated[str, Field(pattern="^[0-9a-f]{40}$")]
Label = Annotated[str, Field(max_length=100), AfterValidator(_one_line)]
Email = Annotated[Label, Field(pattern=r"^[^\s@]+@[^\s@]+$")]


def blob_id(content: bytes) -> str:
    """Git's id of a file's content."""
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


class Answer(BaseModel):
    """A later server may add keys, which a client passes over."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        frozen=True,
        defer_build=True,
    )


class Ask(Answer):
    """An unknown key is refused, since a misspelt `expiresAt` would give a token that never expires."""

    model_config = ConfigDict(extra="forbid")


class Refusal(Answer):
    """Why a file may not be pushed. `message` has none of its text."""

    path: str
    code: str
    message: str
    line: int | None = None
    fingerprint: str | None = None


class Error(Answer):
    code: str
    message: str
    paths: list[str] | None = None
    refusals: list[Refusal] | None = None


class Failure(Answer):
    error: Error


class NewUser(Ask):
    name: Name
    display_name: Label | None = None
    email: Email | None = None


class User(Answer):
    name: str
    display_name: str
    email: str | None = None


class Users(Answer):
    users: list[User]


class NewToken(Ask):
    """What is left out is as the caller's token has it. `projects` narrows a token to some of its user's."""

    name: Label
    user: Name | None = None
    scopes: list[Scope] = Field(default=["read", "write"], min_length=1)
    projects: list[Name] | None = Field(default=None, min_length=1)
    expires_at: AwareDatetime | None = None


class Token(Answer):
    id: str
    name: str
    user: str
    scopes: list[Scope]
    projects: list[str] | None = None
    state: Literal["active", "expired", "revoked"]
    created_by: str
    created_at: AwareDatetime
    expires_at: AwareDatetime | None = None


class IssuedToken(Token):
    """The only answer that holds the `token` itself."""

    token: str = Field(repr=False)


class Tokens(Answer):
    tokens: list[Token]


class Me(Answer):
    user: str
    display_name: str
    email: str | None = None
    scopes: list[Scope]
    projects: list[str]
    token_id: str
    expires_at: AwareDatetime | None = None


class NewProject(Ask):
    name: Name
    allows_quotes: bool = True


class ProjectChange(Ask):
    allows_quotes: bool


class Project(Answer):
    """It has no `revision` before its first push."""

    name: str
    allows_quotes: bool
    members: list[str]
    revision: str | None = None


class Projects(Answer):
    projects: list[Project]


class Tree(Answer):
    """`files` gives each path's blob id."""

    revision: str | None = None
    files: dict[str, str]


class Change(Ask):
    """`base` is the blob id that the edit began from, or null for a new file.

    `content` is in Base64, or null to delete the file. Neither may be left out.
    """

    path: str = Field(max_length=4096)
    base: ObjectId | None
    content: str | None = Field(repr=False)

    @classmethod
    def of(cls, path: str, base: str | None, content: bytes | None) -> Self:
        return cls(
            path=path, base=base, content=None if content is None else base64.b64encode(content).decode()
        )

    def decoded(self) -> bytes | None:
        """It raises ValueError."""
        return None if self.content is None else base64.b64decode(self.content, validate=True)


class Push(Ask):
    message: str = Field(default="", max_length=2000)
    changes: list[Change] = Field(min_length=1)


class Pushed(Answer):
    """`changed` leaves out what the server had already. If it is empty, no commit was made."""

    revision: str | None = None
    changed: list[str]


class Commit(Answer):
    """`changes` gives each path's new blob id, or null if it was deleted."""

    revision: str
    user: str
    author: str
    date: AwareDatetime
    message: str
    changes: dict[str, str | None]


class History(Answer):
    """The latest commit comes first."""

    total: int
    commits: list[Commit]


class Claimed(Answer):
    """`path` is the slice's marks file, and `blob` its id at `revision`. `by` is null after a release."""

    slice: str
    by: str | None = None
    revision: str | None = None
    path: str
    blob: str | None = None


class Search(Ask):
    model_config = ConfigDict(alias_generator=None)

    q: str = Field(default="", max_length=200)
    kind: Literal["endpoint", "entity", "operation"] | None = None
    priority: Priority | None = None
    slice: Name | None = None
    offset: int = Field(default=0, ge=0, le=2**31)
    limit: int = Field(default=50, ge=1, le=500)


class Found(Answer):
    """An endpoint, an entity or an operation. One with no priority of its own is a MUST."""

    id: str
    kind: str
    title: str
    priority: str
    slice: str | None = None
    rationale: str | None = None
    confidence: float | None = Field(default=None, ge=0, le=1)
    provenance: list[Provenance] = Field(default=[])


class SearchPage(Answer):
    """`total` counts the nodes of all pages."""

    revision: str | None = None
    total: int
    nodes: list[Found]
    problems: list[Problem]
