"""The log of decisions: one line of JSON for each fill or draft that was taken or refused."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from unwind_play.kits.homes import state_home

CONVENTION = "convention"

_FORMAT = 1
_LARGEST_LOG = 5_000_000

Verdict = Literal["accepted", "rejected", "failed", "cancelled"]


@dataclass(frozen=True)
class Attempt:
    """`subject` is a hole's or an operation's id. `by` is `convention`, or a provider's name."""

    subject: str
    by: str
    seconds: float
    number: int = 1
    prompt: str | None = None


@dataclass(frozen=True)
class DecisionLog:
    """It is in the user's own folder, and holds no prompt, answer or key. `echo` gets each line too."""

    root: Path
    echo: Callable[[str], None] = lambda _: None

    def record(self, attempt: Attempt, outcome: Verdict, reason: str | None = None) -> None:
        entry = {
            "formatVersion": _FORMAT,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "project": str(self.root),
            "id": attempt.subject,
            "by": attempt.by,
            "attempt": attempt.number,
            "promptHash": attempt.prompt and digest_of(attempt.prompt),
            "latencyMs": round(attempt.seconds * 1000),
            "outcome": outcome,
            "reason": reason,
        }
        line, file = json.dumps(entry), log_file()
        self.echo(line)
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            if file.exists() and file.stat().st_size > _LARGEST_LOG:
                file.replace(file.with_suffix(".old.jsonl"))
            with file.open("a", encoding="utf-8") as stream:
                stream.write(line + "\n")
        except OSError as error:
            self.echo(f"{file} cannot be written: {error.strerror}")


def log_file() -> Path:
    return state_home() / "decisions.jsonl"


def digest_of(text: str) -> str:
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"
