"""A kit, with all that it inherits."""

import hashlib
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from unwind_model.kit import Blueprint, ErrorConventions, Recipe, StackName
from unwind_play.kits import trust
from unwind_play.kits.errors import KitError
from unwind_play.kits.sources import Source
from unwind_play.kits.stack import Stack, stack_named


@dataclass(frozen=True)
class Kit:
    """`reference` loads this same kit again: a name, an absolute folder, or a git URL with its commit.

    `profile` is the table, with the profile `profile_name` laid over it. `sources` start with the kit's own.
    A recipe in Python is None in `recipes`. `own_commands` are those that no shipped kit gave it.
    One that `has_code` has Python or commands of its own, in any profile.
    """

    name: str
    version: str
    description: str
    reference: str
    profile_name: str | None
    profile_names: tuple[str, ...]
    profile: dict[str, Any]
    conventions: dict[str, Any]
    errors: ErrorConventions
    type_map: dict[str, Any]
    commands: dict[str, list[str]]
    own_commands: frozenset[str]
    has_code: bool
    stack_name: StackName | None
    blueprint: str | None
    blueprints: Mapping[str, Blueprint] = field(repr=False)
    recipes: Mapping[str, Recipe | None] = field(repr=False)
    sources: tuple[Source, ...] = field(repr=False)

    @property
    def stack(self) -> Stack | None:
        return stack_named(self.stack_name) if self.stack_name else None

    @property
    def reserved(self) -> frozenset[str]:
        return self.stack.reserved if self.stack else frozenset()

    @property
    def folder(self) -> Path | None:
        """Where it is, if it is the user's own folder."""
        return Path(self.reference) if self.sources[0].origin == "folder" else None

    @cached_property
    def digest(self) -> str:
        """It covers the kits that this one extends, but for shipped ones, which change with Unwind."""
        digests = (one.digest for one in self.sources if one.origin != "shipped")
        return hashlib.sha256(" ".join(digests).encode()).hexdigest()

    @property
    def is_trusted(self) -> bool:
        """Whether all of it may run."""
        return not self.has_code or trust.is_granted(self.digest)

    def command(self, name: str) -> list[str] | None:
        """Return a command that may run, or None if the kit has none by that name. It raises KitError."""
        if name in self.own_commands:
            self.require_trust(f"its {name} command")
        return self.commands.get(name)

    def require_trust(self, what: str) -> None:
        if not self.is_trusted:
            raise KitError(
                f"the kit {self.name} is not trusted as it is now, so {what} may not run; "
                f"read the kit, then run: unwind play kit trust {shlex.quote(self.reference)}"
            )

    def source_of(self, path: str) -> Source | None:
        """A file overrides those by the same name in the kits that it extends."""
        return next((one for one in self.sources if path in one.files), None)

    def recipes_of(self, blueprint: str | None = None, seen: tuple[str, ...] = ()) -> list[str]:
        """A kit that names no blueprint runs all its recipes."""
        name = blueprint or self.blueprint
        if name is None:
            return list(self.recipes)
        if name not in self.blueprints:
            known = ", ".join(self.blueprints) or "none"
            raise KitError(f"{self.reference}: it has no blueprint {name!r}; its blueprints: {known}")
        if name in seen:
            raise KitError(f"{self.reference}: blueprints extend each other: {' -> '.join((*seen, name))}")
        own = self.blueprints[name]
        if unknown := [one for one in (*own.recipes, *own.without) if one not in self.recipes]:
            raise KitError(
                f"{self.reference}: blueprints/{name}.yaml names {unknown[0]!r}, which is no recipe"
            )
        inherited = self.recipes_of(own.extends, (*seen, name)) if own.extends else []
        return [one for one in dict.fromkeys((*inherited, *own.recipes)) if one not in own.without]
