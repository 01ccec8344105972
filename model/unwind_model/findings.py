"""Findings as `unwind check` reports them. The editor shows the same codes."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Severity = Literal["error", "warning", "info", "hint"]


class Finding(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    code: str
    severity: Severity
    message: str
    path: str
    line: int

    @property
    def fails_check(self) -> bool:
        return self.severity in ("error", "warning")
