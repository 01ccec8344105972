"""What the stack reads of a kit: its database, its layout and its type map."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from unwind_play.design.names import Name


@dataclass(frozen=True)
class Settings:
    is_postgres: bool
    conventions: Mapping[str, Any]
    types: Mapping[str, Mapping[str, Any]]

    def file_of(self, kind: str, name: Name) -> str:
        """`kind` is a key of the conventions' `layout`."""
        spelled = getattr(name, self.conventions["naming"]["files"])
        return str(self.conventions["layout"][kind]).replace("{name}", spelled)
