"""The log of decisions: one line of JSON for each fill or draft that was taken or refused."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from unwind_play.kits.homes import state_home

CONVENTION = "convention"

_FORMAT = 1
_LARGEST_LOG = 5_000_000
_OLD = ".old.jsonl"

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
    # This run's own fills are known even if the log cannot be written.
    _fills: dict[tuple[str, str], str] = field(default_factory=dict)

    def record(
        self, attempt: Attempt, outcome: Verdict, reason: str | None = None, body: str | None = None
    ) -> None:
        """`body` is the fingerprint of an accepted fill."""
        entry = {
            "formatVersion": _FORMAT,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "project": str(self.root),
            "id": attempt.subject,
            "by": attempt.by,
            "attempt": attempt.number,
            "promptHash": attempt.prompt and digest_of(attempt.prompt),
            "bodyHash": body,
            "latencyMs": round(attempt.seconds * 1000),
            "outcome": outcome,
            "reason": reason,
        }
        if body:
            self._fills[attempt.subject, body] = attempt.by
        line, file = json.dumps(entry), log_file()
        self.echo(line)
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            if file.exists() and file.stat().st_size > _LARGEST_LOG:
                file.replace(file.with_suffix(_OLD))
            with file.open("a", encoding="utf-8") as stream:
                stream.write(line + "\n")
        except OSError as error:
            self.echo(f"{file} cannot be written: {error.strerror}")

    def fills(self) -> dict[tuple[str, str], str]:
        """Say by whom each fill in this project was, by its hole's id and its body's fingerprint."""
        found: dict[tuple[str, str], str] = {}
        for file in (log_file().with_suffix(_OLD), log_file()):
            with suppress(OSError):
                for line in file.read_bytes().splitlines():
                    with suppress(ValueError, TypeError, KeyError):
                        entry = json.loads(line)
                        if entry["project"] == str(self.root) and entry["bodyHash"]:
                            found[entry["id"], entry["bodyHash"]] = entry["by"]
        return found | self._fills


def log_file() -> Path:
    return state_home() / "decisions.jsonl"


def digest_of(text: str) -> str:
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"
