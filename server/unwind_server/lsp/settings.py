"""The editor's settings for Unwind. `docs/editors.md` describes them."""

import os
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, StrictBool, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from unwind_analysis.limits import FLOW_DEPTH
from unwind_play.filling.settings import FillSettings


class ScenarioService(BaseModel):
    """Where the scenarios of one project run. `service` is needed only where its Spec has several."""

    model_config = ConfigDict(alias_generator=to_camel, frozen=True, extra="forbid", defer_build=True)

    project: str
    service: str | None = None
    base_url: str
    sandbox: StrictBool = False
    database: str = Field(default="", repr=False)
    timeout_seconds: float = Field(default=10, gt=0, allow_inf_nan=False)

    @field_validator("project")
    @classmethod
    def _check_project(cls, folder: str) -> str:
        if "\0" in folder or not os.path.isabs(os.path.expanduser(folder)):
            raise ValueError("a project must be the absolute path of its folder")
        return folder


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
    proofs: bool = True
    proof_timeout_seconds: float = Field(default=10, gt=0, le=3600)
    watch_files: bool = True
    base_url: str = Field(default="", pattern=r"^(https?://\S+)?$")
    scenario_services: list[ScenarioService] = Field(default=[])

    def updated(self, given: Any) -> tuple["Settings", list[str]]:
        """Apply what is valid in the given settings, and return a complaint about each one that is not."""
        given = given.get("unwind", given) if isinstance(given, dict) else None
        settings, complaints = self, []
        for key, value in given.items() if isinstance(given, dict) else ():
            try:
                changed = {**settings.model_dump(by_alias=True), key: value}
                settings = Settings.model_validate({k: v for k, v in changed.items() if v is not None})
            except ValidationError as error:
                fault = error.errors()[0]
                part = "".join(f"{one}: " for one in fault["loc"][2:])
                complaints.append(f"The setting unwind.{key} is ignored: {part}{fault['msg']}.")
                if key == "scenarioServices":
                    # The edit may have been meant to withdraw a permission.
                    settings = settings.model_copy(update={"scenario_services": []})
        return settings, complaints
