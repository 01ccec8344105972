"""Ask the user's model one question. A call ends within the time that the settings allow."""

import asyncio
import importlib
import sys
from dataclasses import dataclass
from pathlib import Path

from unwind_play.filling.settings import FillSettings, SettingsError, chosen_settings, settings_file
from unwind_play.fills import FillError
from unwind_play.processes import run_fill_command


@dataclass(frozen=True)
class Provider:
    """A command runs in `folder`."""

    settings: FillSettings
    folder: Path

    @property
    def name(self) -> str:
        """It leaves out a command's arguments, which may hold a key."""
        own = self.settings
        if own.fill_provider:
            return f"{own.fill_provider}:{own.fill_model}"
        return f"command:{Path(own.fill_command[0]).name}"

    async def ask(self, prompt: str) -> str:
        """It raises FillError if no answer comes."""
        own = self.settings
        if not own.fill_provider:
            return await run_fill_command(own.fill_command, prompt, self.folder, own.fill_timeout_seconds)
        from unwind_play.filling.servers import ask_server

        try:
            async with asyncio.timeout(own.fill_timeout_seconds):
                return await ask_server(own, prompt)
        except TimeoutError as error:
            seconds = own.fill_timeout_seconds
            raise FillError(f"{own.fill_address} gave no answer within {seconds:g} seconds") from error


def find_provider(folder: Path, of_editor: FillSettings | None = None) -> Provider:
    """It raises SettingsError if no model is set, or one that cannot be asked."""
    settings = chosen_settings(of_editor)
    if not settings.names_a_model:
        prefix, place = ("unwind.", "your editor's user settings or in ") if of_editor else ("", "")
        raise SettingsError(
            f"no model is set, so nothing was sent: set {prefix}fillProvider, {prefix}fillAddress and "
            f"{prefix}fillModel, or else {prefix}fillCommand, in {place}{settings_file()}"
        )
    if sdk := settings.fill_provider:
        for name, value in (("fillAddress", settings.fill_address), ("fillModel", settings.fill_model)):
            if not value:
                raise SettingsError(f"fillProvider is set, so {name} must be set too")
        settings.key()
        try:
            importlib.import_module(sdk)
        except ImportError as error:
            raise SettingsError(
                f"the provider {sdk} needs the `{sdk}` package, which {sys.prefix} lacks: "
                "install Unwind with its extra, as unwind-lsp[models]"
            ) from error
    return Provider(settings, folder)
