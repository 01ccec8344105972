"""Work out what a hand-written Spec leaves out, and read its short forms. The given data is not changed."""

import re
from typing import Any

from unwind_model.ids import endpoint_id, entity_id

Data = dict[str, Any]

_ENDPOINT_ID = re.compile(r"endpoint:.*?:([A-Z-]+) (/.*?)(@[^/]*)?")
_COLON_PARAMETER = re.compile(r"/:(\w+)")
_ENUM = re.compile(r"enum\((.*)\)")
_OPTIONAL = re.compile(r"(\?|\s*\|\s*None)$")
_LIST = re.compile(r"(.+)\[\]|set\[(.+)\]")
_TYPES = {"int": "integer", "bool": "boolean", "str": "string", "timestamp": "datetime", "number": "float"}


def complete(data: Data) -> Data:
    """Every list keeps its length and order, so that a place in the result is one in the file too."""
    spec = _node(data)
    for key in ("services", "endpoints", "entities"):
        _each(spec, key)
    return spec


def complete_member(key: str, member: Any) -> Any:
    """Complete a member of the list with this key. What has the wrong form is left for validation."""
    if isinstance(member, str) and key != "endpoints":
        member = {"name": member}
    fill = {"endpoints": _endpoint, "entities": _entity, "fields": _field}.get(key, dict)
    return fill(_node(member)) if isinstance(member, dict) else member


def _endpoint(endpoint: Data) -> Data:
    if named := _ENDPOINT_ID.fullmatch(str(endpoint.get("id"))):
        endpoint = {"method": named[1], "path": named[2]} | endpoint
    method, path = endpoint.get("method"), endpoint.get("path")
    if isinstance(method, str) and isinstance(path, str):
        method, path = method.strip(), path.strip()
        path = _COLON_PARAMETER.sub(r"/{\1}", path if path.startswith("/") else f"/{path}")
        endpoint |= {"method": method.upper(), "path": path}
    endpoint.setdefault("id", endpoint_id(_file(endpoint), str(method).upper(), str(path)))
    if isinstance(responses := endpoint.get("responses"), dict):
        endpoint["responses"] = {status: {} if one is None else one for status, one in responses.items()}
    if isinstance(handler := endpoint.get("handler"), str):
        endpoint["handler"] = {"name": handler}
    if isinstance(auth := endpoint.get("auth"), bool):
        endpoint["auth"] = "required" if auth else "none"
    elif auth in ("session", "bearer", "basic", "apiKey", "oauth2"):
        endpoint["auth"] = "required"
    for parameter in _each(endpoint, "parameters"):
        parameter.setdefault("in", "path" if f"{{{parameter.get('name')}}}" in str(path) else "query")
        if parameter["in"] == "path":
            parameter.setdefault("required", True)
    return endpoint


def _entity(entity: Data) -> Data:
    kind, _, rest = str(entity.get("id")).partition(":")
    if kind == "table":
        entity.setdefault("table", rest.rpartition(":")[2])
    if name := entity.get("table") or rest.rpartition(":")[2]:
        entity.setdefault("name", name)
    entity.setdefault("id", entity_id(_file(entity), str(entity.get("name")), entity.get("table")))
    _each(entity, "fields")
    return entity


def _field(field: Data) -> Data:
    if "column" in field:
        field.setdefault("name", field["column"])
    if "pk" in field:
        field.setdefault("primary", field["pk"])
    if isinstance(spelled := field.get("type"), str):
        spelled, is_optional = _OPTIONAL.subn("", spelled.strip())
        field |= {"nullable": True} if is_optional else {}
        item = listed[1] or listed[2] if (listed := _LIST.fullmatch(spelled)) else spelled
        field["type"] = _TYPES.get(item, item)
        if options := _ENUM.fullmatch(item):
            field |= {"type": "enum", "values": [one.strip() for one in options[1].split(",")]}
        field["type"] += "[]" * bool(listed)
    return field


def _node(written: Data) -> Data:
    """A key with no value is as good as left out."""
    node = {key: value for key, value in written.items() if value is not None}
    if isinstance(verdict := node.get("verdict"), str):
        verdict = node["verdict"] = {"decision": verdict}
    if isinstance(verdict, dict) and verdict.get("decision") == "drop":
        node["priority"] = "DONT"
    if isinstance(priority := node.get("priority"), str):
        node["priority"] = re.sub(r"\W", "", priority).upper()
    if isinstance(provenance := node.get("provenance"), list):
        node["provenance"] = [{"origin": one} if isinstance(one, str) else one for one in provenance]
    return node


def _each(node: Data, key: str) -> list[Data]:
    if not isinstance(node.get(key), list):
        return []
    node[key] = [complete_member(key, one) for one in node[key]]
    return [one for one in node[key] if isinstance(one, dict)]


def _file(node: Data) -> str:
    places = node["provenance"] if isinstance(node.get("provenance"), list) else []
    return next((str(one["file"]) for one in places if isinstance(one, dict) and one.get("file")), "")
