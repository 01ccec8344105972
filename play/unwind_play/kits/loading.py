"""Find a kit and those that it extends, and merge them. Loading runs none of a kit's code."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from unwind_model.kit import Blueprint, ErrorConventions, Manifest, Recipe, Tables
from unwind_model.spec import SCHEMA_VERSION
from unwind_play.kits.errors import KitError
from unwind_play.kits.git import read_repository
from unwind_play.kits.kit import Kit
from unwind_play.kits.sources import MANIFEST, SHIPPED, Source, read_folder, shipped_names, validated
from unwind_play.kits.versions import range_of, version_of

__all__ = ["Kit", "KitError", "load_kit"]

_GIT = re.compile(r"[\w+]{2,}:(//|:)|[\w.-]+@[\w.-]+:")
_VERSIONED_URL = re.compile(r"((?:[\w+]+://[^/]*/|[^:]*:).*?)(?:@([^@#]*))?(?:#(.*))?", re.DOTALL)
_TABLE_FILES = {"profile": "profile.yaml", "conventions": "conventions.yaml", "typeMap": "type-map.yaml"}
_RECIPE = re.compile(r"recipes/([^/]+)/recipe\.(yaml|py)")
_BLUEPRINT = re.compile(r"blueprints/([^/]+)\.yaml")
_LONGEST_CHAIN = 16


class _Layer(NamedTuple):
    source: Source
    manifest: Manifest


def load_kit(
    reference: str, *, profile: str | None = None, base: Path | None = None, may_fetch: bool = True
) -> Kit:
    """`reference` is a shipped kit's name, a folder from `base`, or a git URL, each with an `@version`.

    Without `may_fetch`, a git kit must be pinned and in the cache. It raises KitError.
    """
    layers = _chain(reference, base or Path(), may_fetch)
    (source, manifest), oldest_first = layers[0], layers[::-1]
    names = tuple(dict.fromkeys(name for _, one in oldest_first for name in one.profiles))
    if profile is not None and profile not in names:
        raise KitError(
            f"{reference}: it has no profile {profile!r}; its profiles: {', '.join(names) or 'none'}"
        )
    overlays: list[tuple[Source, Tables]] = [*oldest_first]
    overlays += ((own, one.profiles[profile]) for own, one in oldest_first if profile in one.profiles)
    commands = {name: (own, words) for own, one in overlays for name, words in one.commands.items()}
    conventions = _merged(*(one.conventions for _, one in overlays))
    errors = conventions.get("errors", {})
    kit = Kit(
        name=manifest.name,
        version=manifest.version,
        description=manifest.description,
        reference=_reference(layers),
        profile_name=profile,
        profile_names=names,
        profile=_merged(*(table for _, one in overlays for table in (one.profile, one.model_extra or {}))),
        conventions=conventions,
        errors=validated(ErrorConventions, errors, source.name_of(MANIFEST), "conventions", "errors"),
        type_map=_merged(*(one.type_map for _, one in overlays)),
        commands={name: words for name, (_, words) in commands.items() if words},
        own_commands=frozenset(
            name for name, (own, words) in commands.items() if words and own.origin != "shipped"
        ),
        has_code=any(map(_has_code, layers)),
        stack_name=next((one.stack for _, one in layers if one.stack), None),
        blueprint=next((one.blueprint for _, one in layers if one.blueprint), None),
        blueprints={
            found[1]: own.read(path, Blueprint)
            for own, _ in oldest_first
            for path in own.files
            if (found := _BLUEPRINT.fullmatch(path))
        },
        recipes={name: one for own, _ in oldest_first for name, one in _recipes(own).items()},
        sources=tuple(one.source for one in layers),
    )
    for name in (None, *kit.blueprints):
        kit.recipes_of(name)
    return kit


def _chain(reference: str, base: Path, may_fetch: bool) -> list[_Layer]:
    """The commits after a git kit's own pin the git kits that it extends, in order."""
    pinned, _, pins = reference.partition("#") if _GIT.match(reference) else (reference, "", "")
    commits = iter(filter(None, pins.split(",")))
    layers = [_layer(pinned, base, next(commits, None), may_fetch)]
    while (parent := layers[-1].manifest.extends) is not None:
        child = layers[-1].source
        try:
            folder = None if child.origin == "git" else Path(child.place)
            layer = _layer(parent, folder, next(commits, None), may_fetch)
        except KitError as error:
            raise KitError(f"{child.name_of(MANIFEST)}: extends: {error}") from error
        if any(one.source == layer.source for one in layers) or len(layers) == _LONGEST_CHAIN:
            names = " -> ".join(one.manifest.name for one in (*layers, layer))
            raise KitError(f"{child.name_of(MANIFEST)}: these kits extend each other without end: {names}")
        layers.append(layer)
    return layers


def _layer(reference: str, base: Path | None, commit: str | None, may_fetch: bool) -> _Layer:
    if not reference.strip() or not reference.isprintable():
        raise KitError(f"{reference!r} names no kit")
    if _GIT.match(reference) and (parts := _VERSIONED_URL.fullmatch(reference)):
        source = read_repository(parts[1], parts[2] or "", commit or parts[3], may_fetch=may_fetch)
        return _Layer(source, _manifest(source))
    name, at, wanted = reference.rpartition("@")
    if not at or (versions := range_of(wanted)) is None or (base and os.path.isdir(base / reference)):
        name, versions = reference, None
    source = read_folder(_folder(name, base))
    manifest = _manifest(source)
    if versions is not None and not versions.contains(manifest.version, prereleases=True):
        raise KitError(f"{name}: its version is {manifest.version}, and {wanted} is wanted")
    return _Layer(source, manifest)


def _folder(name: str, base: Path | None) -> Path:
    """A shipped kit's name always means that kit, whatever folders a workspace has."""
    if (short := name.removeprefix("unwind/")) in shipped_names():
        return SHIPPED / short
    if base is None:
        raise KitError(f"{name}: a kit in git may extend only a shipped kit or another kit in git")
    folder = base / os.path.expanduser(name)
    if not os.path.exists(folder):
        raise KitError(f"{name}: it is no folder, git URL or shipped kit ({', '.join(shipped_names())})")
    return folder.parent if folder.name == MANIFEST else folder


def _manifest(source: Source) -> Manifest:
    data, file = source.data(MANIFEST), source.name_of(MANIFEST)
    for key, path in _TABLE_FILES.items():
        if path in source.files and isinstance(data, dict):
            if data.get(key):
                raise KitError(f"{file}: {key} is also in {path}; keep one of the two")
            data[key] = source.data(path)
            validated(Tables, {key: data[key]}, source.name_of(path))
    manifest = validated(Manifest, data, file)
    if version_of(manifest.version) is None:
        raise KitError(f"{file}: version should be like 1.0.0, and is {manifest.version!r}")
    if (versions := range_of(manifest.spec or "*")) is None:
        raise KitError(f"{file}: spec should be a range like '>=1.0 <2', and is {manifest.spec!r}")
    if not versions.contains(SCHEMA_VERSION):
        raise KitError(f"{file}: it is for the Spec {manifest.spec}, and Unwind reads {SCHEMA_VERSION}")
    return manifest


def _recipes(source: Source) -> dict[str, Recipe | None]:
    recipes: dict[str, Recipe | None] = {}
    for found in filter(None, map(_RECIPE.fullmatch, source.files)):
        if found[1] in recipes:
            raise KitError(f"{source.name_of(found[0])}: a recipe is either recipe.yaml or recipe.py")
        recipes[found[1]] = source.read(found[0], Recipe) if found[2] == "yaml" else None
    return recipes


def _has_code(layer: _Layer) -> bool:
    source, manifest = layer
    tables: list[Tables] = [manifest, *manifest.profiles.values()]
    has_commands = any(words for one in tables for words in one.commands.values())
    return source.origin != "shipped" and (has_commands or None in _recipes(source).values())


def _reference(layers: Sequence[_Layer]) -> str:
    source, manifest = layers[0]
    if source.origin == "git":
        return f"{source.place}#{','.join(one.commit for one, _ in layers if one.commit)}"
    return manifest.name if source.origin == "shipped" else source.place


def _merged(*tables: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge key by key, but for a `schema`, of which half would mean something else."""
    merged: dict[str, Any] = {}
    for key, value in (entry for table in tables for entry in table.items()):
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict) and isinstance(merged.get(key), dict) and key != "schema":
            merged[key] = _merged(merged[key], value)
        else:
            merged[key] = value
    return merged
