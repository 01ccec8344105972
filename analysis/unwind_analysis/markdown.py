"""Put a project's text into Markdown so that it stays text."""

import re

_SPECIAL = re.compile(r"[\\`*_\[\]<>&|~#!$]|(?<=\w):(?=//)|(?<=www)\.|(?<=[\w.+-])@(?=[\w-]+\.)")


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", one_line(text))


def code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{fence}{padding}{one_line(text)}{padding}{fence}"


def cell(text: str) -> str:
    """Within a table, a bar ends the cell even in a code span."""
    return code(text).replace("|", "\\|")


def block(text: str) -> str:
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence}text\n{text}\n{fence}"


def prose(text: str) -> str:
    """Escape one of our own sentences, in which backticks enclose the project's text."""
    return "".join(
        code(part) if position % 2 else escape(part) for position, part in enumerate(text.split("`"))
    )


def link(label: str, uri: str, line: int) -> str:
    """`label` is Markdown already."""
    target = re.sub(r"[()<>\s\\]", lambda match: f"%{ord(match.group()):02X}", uri)
    return f"[{label}]({target}#L{line})"


def one_line(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)
