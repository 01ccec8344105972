"""The editor's settings for Unwind. `docs/editors.md` describes them."""

from typing import Any

from pydantic import Field, ValidationError

from unwind_analysis.limits import FLOW_DEPTH
from unwind_play.filling.settings import FillSettings


class Settings(FillSettings):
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
