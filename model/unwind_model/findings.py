"""Findings as `unwind check` reports them. The editor shows the same codes."""

from typing import Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

Severity = Literal["error", "warning", "info", "hint"]

EFFECTS = {True: " This breaks clients.", False: " This breaks no client.", None: ""}

_CONFIG = ConfigDict(alias_generator=to_camel, validate_by_name=True, frozen=True, defer_build=True)


class RelatedPlace(BaseModel):
    """The other side of a finding, or another place with the same cause."""

    model_config = _CONFIG

    message: str
    path: str
    line: int
    column: int
    end_line: int
    end_column: int


class Finding(BaseModel):
    """Lines and columns start at 1. Columns count UTF-16 units, and `end_column` is past the last."""

    model_config = _CONFIG

    code: str
    severity: Severity
    message: str
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    subject: str
    breaks: bool | None
    related: list[RelatedPlace]

    @property
    def fails_check(self) -> bool:
        return self.severity in ("error", "warning")

    @property
    def statement(self) -> str:
        """The message, and whether drift breaks clients."""
        return self.message + EFFECTS[self.breaks]
