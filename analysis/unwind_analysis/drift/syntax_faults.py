"""Say what is wrong with the syntax of YAML or JSON, and at which character."""

import json
import re

import yaml

from unwind_analysis.limits import MAX_DOCUMENT_DEPTH

TOO_DEEP = f"it is nested more than {MAX_DOCUMENT_DEPTH} deep"

_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)
_UNMERGED = "a merge conflict starts here"


def yaml_fault(source: str, error: yaml.YAMLError) -> tuple[str, int]:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        return str(error).splitlines()[0], 0
    index, problem = error.problem_mark.index, error.problem or "it is malformed"
    if conflict := _CONFLICT.search(source):
        return _UNMERGED, conflict.start()
    # What was left open is noticed only later, at the next key or at the end of the file.
    if error.context_mark and (index >= len(source) or "expected ':'" in problem):
        index = error.context_mark.index
    elif error.context_mark and "expected ',' or" in problem:
        opened, closer = error.context_mark.index, problem[-2]
        if source.count(source[opened], opened) > source.count(closer, opened):
            return f"this {source[opened]} is not closed", opened
    character = source[index : index + 1]
    if character == "\t":
        return "YAML is indented with spaces, and this is a tab", index
    if "cannot start any token" in problem:
        return f"a value cannot start with {character} unless it is quoted", index
    line_above = source.rfind("\n", 0, max(source.rfind("\n", 0, index), 0)) + 1
    if (space := source.find(":\xa0", line_above, index + 2)) >= 0:
        return "this colon is followed by a no-break space, and not by a space", space
    return TOO_DEEP if "nesting depth" in problem else problem, index


def json_fault(source: str) -> tuple[str, int] | None:
    """YAML's reader takes more than JSON's do, and would read a comment as part of a key."""
    try:
        json.loads(source, strict=False, parse_int=str)
    except RecursionError:
        return TOO_DEEP, 0
    except json.JSONDecodeError as error:
        if conflict := _CONFLICT.search(source):
            return _UNMERGED, conflict.start()
        before = source[: error.pos + 1].rstrip("]}").rstrip()
        if source.startswith(("//", "/*", "#"), error.pos):
            return "JSON has no comments", error.pos
        if before.endswith(",") and source[len(before) :].lstrip().startswith(("]", "}")):
            return "JSON allows no comma before a closing bracket", len(before) - 1
        return error.msg[0].lower() + re.sub("( starting)? at$", "", error.msg[1:]), error.pos
    return None
