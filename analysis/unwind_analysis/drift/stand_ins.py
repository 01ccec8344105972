"""Get libyaml past what is valid in JSON or YAML 1.2, but that it refuses or takes for a line break.

While it reads, a character of a private plane stands in for each, so all positions stay as they are.
"""

import json
import re

# Two backslashes are matched so that the second starts no escape.
_TROUBLE = re.compile(
    r"\\\\|\\(?=u[dD][89a-fA-F]\w\w)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
)
_PRIVATE_PLANE = 0xF0000
_STAND_IN = re.compile("[\U000f0000-\U000fffff]")
_SURROGATES = re.compile("(\U000f005cu[0-9a-fA-F]{4})+")


def with_stand_ins(source: str) -> str:
    return _TROUBLE.sub(_stand_in, source)


def restored(text: str, style: str) -> str:
    if text.isascii():
        return text
    if style == '"':
        text = _SURROGATES.sub(lambda match: json.loads('"' + restored(match[0], "") + '"'), text)
    text = _STAND_IN.sub(lambda match: chr(ord(match[0]) - _PRIVATE_PLANE), text)
    return text.encode(errors="replace").decode()


def _stand_in(match: re.Match[str]) -> str:
    return chr(_PRIVATE_PLANE + ord(match[0])) if len(match[0]) == 1 else match[0]
