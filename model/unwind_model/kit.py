"""The files that describe a kit: kit.yaml, a blueprint and a recipe."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

KIT_NAME = r"[a-z0-9][a-z0-9._-]*"

CommandName = Literal["setup", "check", "format", "migrate", "start", "test", "test-contracts"]
NodeKind = Literal["service", "table", "model", "guard", "router", "operations"]
StackName = Literal["hono", "fastapi"]


class KitFile(BaseModel):
    """People write these files, so a key that is not known is a slip."""

    model_config = ConfigDict(
        alias_generator=to_camel, coerce_numbers_to_str=True, extra="forbid", frozen=True, defer_build=True
    )


class Tables(KitFile):
    """What a kit lays over the kit that it extends, and a profile over its kit. A null removes a key."""

    profile: dict[str, Any] = {}
    conventions: dict[str, Any] = {}
    type_map: dict[str, Any] = {}
    commands: dict[CommandName, Annotated[list[str], Field(min_length=1)] | None] = {}


class NamedProfile(Tables):
    """Its other keys are those of the `profile` table."""

    model_config = ConfigDict(extra="allow")


class Manifest(Tables):
    """`spec` is the range of the Spec's versions that the kit is written for."""

    format_version: Literal[1] = 1
    name: str = Field(pattern=f"^{KIT_NAME}$")
    version: str
    description: str = ""
    extends: str | None = None
    spec: str | None = None
    stack: StackName | None = None
    profiles: dict[str, NamedProfile] = {}
    blueprint: str | None = None


class Blueprint(KitFile):
    """With `extends`, its recipes come after those of that blueprint, less those in `without`."""

    name: str | None = None
    description: str = ""
    extends: str | None = None
    without: list[str] = []
    recipes: list[str] = []


class RecipeFile(KitFile):
    path: str
    template: str
    when: str | None = None


class Recipe(KitFile):
    description: str = ""
    kind: NodeKind = Field(default="service", alias="for")
    when: str | None = None
    files: list[RecipeFile]


class ErrorConventions(KitFile):
    """The part of `conventions.errors` that Unwind reads itself."""

    model_config = ConfigDict(extra="allow")

    json_schema: dict[str, Any] = Field(default={}, alias="schema")
    validation_status: int | None = Field(default=None, ge=400, le=499, strict=True)


class Case(KitFile):
    """How a fixture's Spec is built."""

    profile: str | None = None
    blueprint: str | None = None
    service: str | None = None
