"""The editor's settings for Unwind. `docs/editors.md` describes them."""

import os
import shlex
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from unwind_analysis.limits import FLOW_DEPTH


class Settings(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True)

    hover: bool = True
    inlay_hints: bool = True
    code_lens: bool = True
    provenance: bool = True
    definition: bool = True
    references: bool = True
    completion: bool = True
    workspace_symbols: bool = True
    document_symbols: bool = True
    diagnostics: bool = True
    code_actions: bool = True
    folding: bool = True
    call_hierarchy: bool = True
    flow_depth: int = Field(default=FLOW_DEPTH, ge=0, le=20)
    watch_files: bool = True
    base_url: str = Field(default="", pattern=r"^(https?://\S+)?$")
    fill_command: list[str] = []
    fill_timeout_seconds: float = Field(default=120, gt=0)

    @field_validator("fill_command", mode="before")
    @classmethod
    def _split(cls, command: object) -> object:
        if not isinstance(command, str):
            return command
        return shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)

    def updated(self, given: Any) -> tuple["Settings", list[str]]:
        """Apply what is valid in the given settings, and return a complaint about each one that is not."""
        given = given.get("unwind", given) if isinstance(given, dict) else None
        settings, complaints = self, []
        for key, value in given.items() if isinstance(given, dict) else ():
            try:
                changed = {**settings.model_dump(by_alias=True), key: value}
                settings = Settings.model_validate({k: v for k, v in changed.items() if v is not None})
            except ValidationError as error:
                complaints.append(f"The setting unwind.{key} is ignored: {error.errors()[0]['msg']}.")
        return settings, complaints
