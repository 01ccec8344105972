"""Whether the parts of a document that Unwind reads are mappings and lists where they must be."""

from unwind_analysis.drift.promises import Written
from unwind_analysis.drift.references import Fault

_MAPPINGS = ("components", "definitions", "securityDefinitions", "requestBody", "responses")
_LISTS = ("servers", "security", "parameters")


def misshapen(written: Written, *, is_list: bool = False) -> Fault | None:
    """What is empty is let through: it is still being typed, or PHP wrote `[]` for `{}`."""
    node = written.node
    if node.is_null or (node.text is None and not node.written):
        return None
    # Bundlers let a reference stand for a list too.
    if (node.is_list or node.get("$ref")) if is_list else node.entries is not None:
        return None
    return wrong_kind(written, "a list" if is_list else "a mapping")


def misshapen_member(written: Written, *, is_root: bool = False) -> Fault | None:
    """Check the document itself, a path item or an operation. Only at the root do parameters have names."""
    faults = (
        misshapen(member, is_list=name in _LISTS and not (is_root and name == "parameters"))
        for name, member in written.pairs().items()
        if name in _MAPPINGS or name in _LISTS
    )
    return misshapen(written) or next(filter(None, faults), None)


def wrong_kind(written: Written, wanted: str) -> Fault:
    node = written.node
    found = "text" if node.text is not None else "a list" if node.is_list else "a mapping"
    name = written.key.text if written.key else "this"
    return Fault(written.key_span, f"{name} must be {wanted}, and it is {found}")
