"""Read manifests and data files, leniently: a broken one counts as empty."""

import json
import re
import tomllib
from typing import Any

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Const, Obj, Unknown, Value
from unwind_analysis.limits import MAX_DOCUMENT_DEPTH

# tsconfig.json allows comments and trailing commas. Strings are matched so that they are passed over.
_STRING = rb'("(?:[^"\\]|\\.)*")'
_COMMENT = re.compile(_STRING + rb"|//[^\r\n]*|/\*[\s\S]*?\*/")
_TRAILING_COMMA = re.compile(_STRING + rb"|,(?=\s*[}\]])")


def read_json(data: bytes | None) -> Any:
    if data is None:
        return None
    try:
        return json.loads(_TRAILING_COMMA.sub(rb"\1", _COMMENT.sub(rb"\1", data)))
    except (ValueError, RecursionError):
        return None


def read_toml(data: bytes | None) -> Any:
    try:
        return tomllib.loads(data.decode()) if data else None
    except (ValueError, RecursionError):
        return None


def dig(tree: Any, *keys: str) -> Any:
    for key in keys:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree


def table(tree: Any, *keys: str) -> dict[str, Any]:
    found = dig(tree, *keys)
    return found if isinstance(found, dict) else {}


def texts(tree: Any) -> list[str]:
    """Return all the strings in a tree, in order."""
    if isinstance(tree, dict | list):
        return [text for one in (tree.values() if isinstance(tree, dict) else tree) for text in texts(one)]
    return [tree] if isinstance(tree, str) else []


def json_value(vm: Machine, path: str) -> Value:
    tree = read_json(vm.sources.data(path))
    return Unknown(f"{path} is not valid JSON") if tree is None else _value(vm, tree)


def yaml_value(vm: Machine, path: str) -> Value:
    import yaml

    try:
        return _yaml_value(vm, yaml.safe_load(vm.sources.data(path) or b""), MAX_DOCUMENT_DEPTH)
    except (yaml.YAMLError, ValueError, RecursionError):
        return Unknown(f"{path} is not valid YAML")


def _yaml_value(vm: Machine, tree: Any, depth: int) -> Value:
    """Aliases can make a small file a vast or endless tree, so each node costs a step."""
    vm.budget.step()
    if isinstance(tree, dict) and depth:
        return Obj(slots={str(key): _yaml_value(vm, one, depth - 1) for key, one in tree.items()})
    if isinstance(tree, list) and depth:
        return vm.new_list([_yaml_value(vm, one, depth - 1) for one in tree])
    return Const(tree) if isinstance(tree, str | int | float | None) else Unknown("it is no plain value")


def _value(vm: Machine, tree: Any) -> Value:
    if isinstance(tree, dict):
        slots: dict[Any, Value] = {key: _value(vm, one) for key, one in tree.items()}
        return Obj(is_map=vm.language.literals_are_maps, slots=slots)
    return vm.new_list([_value(vm, one) for one in tree]) if isinstance(tree, list) else Const(tree)
