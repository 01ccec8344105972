"""How an anchor and a tag are spelled."""

import re

from unwind_model.spec import Priority

ANCHOR = re.compile(r"<!--\s*+unwind\s*+:\s*+(?P<id>(?:\s*+(?!-->)\S)*+)\s*+(?P<end>-->)?", re.IGNORECASE)
# Formatters escape the brackets, and word processors curl the apostrophe. A link is no tag.
TAG = re.compile(
    r"\\?\[\s*(?P<word>MUST|SHOULD|DON\\?['\u2018\u2019\u02bc\u00b4`]?T|DO[\s_-]NOT)\s*\\?\](?![(\[])",
    re.IGNORECASE,
)
# A quotation that starts so holds a stub's facts, which are nobody's words.
SCANNED = "Scanned:"
SPELLINGS: dict[Priority, str] = {"MUST": "[MUST]", "SHOULD": "[SHOULD]", "DONT": "[DON'T]"}

_CODE_SPAN = re.compile(r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)", re.DOTALL)


def priority_named(word: str) -> Priority:
    return next((one for one in SPELLINGS if one == word.upper()), "DONT")


def anchor_for(identity: str) -> str:
    return f"<!-- unwind: {escaped_id(identity)} -->"


def escaped_id(identity: str) -> str:
    """Nothing in an id may end the comment or the line."""
    safe = re.sub(r"&(?=#\d+;)|(?<=--)!?>|^ | $", lambda found: _entities(found[0]), identity)
    return "".join(char if char.isprintable() else _entities(char) for char in safe)


def id_written_as(written: str) -> str:
    return re.sub(r"&#(\d{1,6});", lambda found: chr(int(found[1])), written.replace("\xa0", " "))


def without_code(text: str) -> str:
    """Blank out code spans, keeping each offset."""
    return _CODE_SPAN.sub(lambda found: re.sub(r".", "x", found[0]), text) if "`" in text else text


def slug_of(heading: str) -> str:
    """Return the fragment by which GitHub links to a heading."""
    return re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")


def letters_of(heading: str) -> str:
    """Play finds a section by these."""
    return "".join(filter(str.isalnum, heading.lower()))


def _entities(text: str) -> str:
    return "".join(f"&#{ord(char)};" for char in text)
