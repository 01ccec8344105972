"""Which model writes code. Only the user says so: in the editor's own settings, or in a file of their own."""

import difflib
import os
import shlex
import tomllib
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from unwind_analysis.workspace.reading import read_file
from unwind_play.kits.homes import config_home

_FILE = "settings.toml"


class SettingsError(Exception):
    """The message names the setting or its file, and never holds a key."""


class FillSettings(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, hide_input_in_errors=True)

    fill_provider: Literal["", "openai", "anthropic"] = ""
    fill_address: str = ""
    fill_model: str = ""
    fill_key: str = Field(default="", repr=False)
    fill_key_variable: str = ""
    fill_command: list[str] = []
    fill_timeout_seconds: float = Field(default=120, gt=0, allow_inf_nan=False)
    fill_attempts: int = Field(default=3, ge=1, le=10)

    @field_validator("fill_command", mode="before")
    @classmethod
    def _split(cls, command: object) -> object:
        if not isinstance(command, str):
            return command
        return shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)

    @field_validator("fill_address")
    @classmethod
    def _check_address(cls, address: str) -> str:
        if not address:
            return address
        parts = urlsplit(address)
        is_plain = address.isprintable() and " " not in address and parts.port != 0
        if parts.scheme not in ("http", "https") or not parts.hostname or not is_plain:
            raise ValueError("it must be a URL that starts with http:// or https://")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("it must have no password and no query, and a key goes into fillKey")
        return address

    @property
    def names_a_model(self) -> bool:
        return bool(self.fill_provider or self.fill_command)

    def key(self) -> str:
        key = (self.fill_key or os.environ.get(self.fill_key_variable, "")).strip()
        if self.fill_key_variable and not key:
            raise SettingsError("the environment variable that fillKeyVariable names is not set")
        if not (key.isascii() and key.isprintable()):
            raise SettingsError("the key has a character that no key has")
        return key


KEYS = tuple(map(to_camel, FillSettings.model_fields))


def settings_file() -> Path:
    return config_home() / _FILE


def chosen_settings(of_editor: FillSettings | None = None) -> FillSettings:
    """The two sources are never mixed, so that the key in one cannot go to the address in the other."""
    return of_editor if of_editor and of_editor.names_a_model else _read(settings_file())


def _read(file: Path) -> FillSettings:
    if not os.path.lexists(file):
        return FillSettings()
    text, problem = read_file(file, _FILE)
    if text is None:
        raise SettingsError(f"{file} {problem}")
    try:
        written = tomllib.loads(text.data.decode())
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingsError(f"{file} is not TOML: {error}") from error
    for key in sorted(written.keys() - set(KEYS)):
        near = difflib.get_close_matches(key, KEYS, 1, 0.4)
        raise SettingsError(f"{file}: {key} is no setting{f'; did you mean {near[0]}?' if near else ''}")
    try:
        return FillSettings.model_validate(written)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        raise SettingsError(f"{file}: {first['loc'][0]}: {cause}") from None
