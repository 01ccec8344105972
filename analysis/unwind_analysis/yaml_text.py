"""Write data as YAML that versions 1.1 and 1.2 read alike."""

import json
import re
from typing import Any

import yaml

_DUMPER: Any = type("Dumper", (getattr(yaml, "CSafeDumper", yaml.SafeDumper),), {})
# PyYAML quotes only the strings that YAML 1.1 would misread. These are numbers in 1.2.
_DUMPER.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"([-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?|0o[0-7]+)$"),
    "+-.0123456789",
)
_SURROGATE = re.compile("[\ud800-\udfff]")
# Only within double quotes can these be printed as escapes.
_STEERING = re.compile(r"[\x85\u202a-\u202e\u2066-\u2069]")
_DUMPER.add_representer(
    str,
    lambda dumper, text: dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, '"' if _STEERING.search(text) else None
    ),
)


def to_yaml(data: Any) -> str:
    """YAML cannot hold half a surrogate pair, so that becomes U+FFFD."""
    # Going through JSON unshares equal objects, which YAML would write as anchors.
    unshared = json.loads(_SURROGATE.sub("\ufffd", json.dumps(data, ensure_ascii=False)))
    return yaml.dump(unshared, Dumper=_DUMPER, sort_keys=False, allow_unicode=True, width=1000)
