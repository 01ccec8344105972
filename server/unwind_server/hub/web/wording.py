"""How the pages spell and colour small values."""

import json
import re
import zlib
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, get_args

from markupsafe import Markup

from unwind_model.slices import State, Status

STAGES = [one for one in get_args(State) if one != "reopened"]

_LONGEST_VALUE = 4000
_PERSONAL_TONES = ("teal", "blue", "violet", "amber", "red")
_TONES = {
    word: tone
    for tone, words in {
        "teal": "MUST POST verified cut-over answered active added",
        "blue": "SHOULD GET claimed covered changed",
        "violet": "entity specified accepted admin",
        "amber": "PUT PATCH building medium expired",
        "red": "DONT DELETE reopened high revoked deleted",
    }.items()
    for word in words.split()
}
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def tone_of(word: object) -> str:
    """Return the class of a priority, a method or a state."""
    return _TONES.get(str(word).replace("'", ""), "")


def stages_passed(status: Status) -> list[str]:
    """A slice may skip a state, as when it is specified with nobody's claim."""
    reached = STAGES[: STAGES.index(status.state) + 1] if status.state in STAGES else STAGES[:2]
    skipped = {"claimed": not status.claimed, "covered": status.documented < status.size}
    skipped |= {"accepted": not status.accepted, "building": not status.verified}
    skipped["verified"] = not (status.verified and status.verified.passed)
    return [one for one in reached if one == status.state or not (skipped.get(one) or one in status.outdated)]


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def sentence(text: str) -> str:
    """The server's messages are written to follow a colon."""
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def shown(value: object) -> str:
    """Spell any part of a JSON file, and cut it short."""
    try:
        text = (
            value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False, default=str)
        )
    except (RecursionError, TypeError, ValueError):
        return "(cannot be shown)"
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"


def ago(moment: datetime) -> str:
    seconds = int((datetime.now(UTC) - moment).total_seconds())
    if not 0 <= seconds < 14 * 86_400:
        return f"{moment:%Y-%m-%d}"
    return next(
        (f"{counted(seconds // size, unit)} ago" for unit, size in _UNITS if seconds >= size), "just now"
    )


def _quoted(text: str) -> Markup:
    """Show what stands between backticks as code."""
    parts = enumerate(re.split(r"`([^`]+)`", text))
    return Markup().join(Markup("<code>{}</code>").format(one) if odd % 2 else one for odd, one in parts)


def _breakable(path: str, separator: str = "/") -> Markup:
    """Let a line end after a separator, rather than within a name."""
    return Markup("{}<wbr>").format(separator).join(path.split(separator))


def _initials(name: str) -> str:
    words = re.findall(r"[^\W_]+", name)
    return "".join(one[0] for one in words[:2]) if len(words) > 1 else "".join(words)[:2]


def _personal_tone(name: str) -> str:
    return _PERSONAL_TONES[zlib.crc32(name.encode(errors="replace")) % len(_PERSONAL_TONES)]


FILTERS: dict[str, Callable[..., Any]] = {
    "ago": ago,
    "breakable": _breakable,
    "counted": counted,
    "initials": _initials,
    "personal_tone": _personal_tone,
    "quoted": _quoted,
    "sentence": sentence,
    "shown": shown,
    "stages_passed": stages_passed,
    "tone": tone_of,
}
