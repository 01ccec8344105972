"""A project's slices and Spec, as a command needs them."""

import gc
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unwind_analysis.saved.completing import Data, complete
from unwind_analysis.saved.reading import SAVED_PATHS, Saved, SavedError, read_saved_file
from unwind_analysis.slices.inventory import Inventory, inventory_of
from unwind_analysis.slices.reading import SliceError, Slices, read_slices
from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER, artifacts_in
from unwind_model.slices import FORMAT_VERSION, Slice
from unwind_model.spec import Spec
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import print_text, write_files

if TYPE_CHECKING:
    from unwind_server.cli.session import Session


class Sliced:
    """Its Spec is the saved one. If there is none, or if it `rescans`, that is a new scan's."""

    def __init__(self, root: Path, *, rescans: bool = False) -> None:
        if not os.path.isdir(root):
            raise UsageError(f"{root} {'is not a folder' if os.path.exists(root) else 'does not exist'}")
        # A large Spec is millions of objects, all of which stay.
        gc.disable()
        self.root, self.folder, self.files = root, root / ARTIFACT_FOLDER, artifacts_in(root)
        self._rescans = rescans

    @cached_property
    def saved(self) -> Saved | None:
        file = next((self.root / one for one in SAVED_PATHS if os.path.isfile(self.root / one)), None)
        with refusing():
            return read_saved_file(file) if file else None

    @cached_property
    def session(self) -> "Session":
        from unwind_server.cli.session import analyse

        return analyse(self.root)

    @cached_property
    def spec(self) -> Spec:
        return (
            self.saved.spec if self.saved and not self._rescans else Spec.model_validate(complete(self.data))
        )

    @cached_property
    def data(self) -> Data:
        if self.saved and not self._rescans:
            return self.saved.data
        from unwind_analysis.documenting import with_additions
        from unwind_server.cli.spec import scanned_spec

        fresh = scanned_spec(self.session, with_operations=True)
        return with_additions(self.session.catalog, fresh, self.saved).data

    @property
    def inventory(self) -> Inventory:
        return inventory_of(self.spec)

    @cached_property
    def slices(self) -> Slices:
        self.require_sound()
        return read_slices(self.files, self.spec)

    def require_sound(self) -> None:
        with refusing():
            self._listed.require_sound(self.folder)

    def require_some(self) -> None:
        self.required(next(iter(self._listed.slices), ""))

    def required(self, slice_id: str) -> Slice:
        """It needs no Spec, so a wrong id costs no scan."""
        with refusing():
            return self._listed.required(slice_id, self.folder)

    def write(self, contents: Mapping[str, bytes]) -> None:
        home = os.path.realpath(self.root)
        for file in (self.folder / one for one in contents):
            if not Path(os.path.realpath(file)).is_relative_to(home):
                raise UsageError(f"{file} is not written, as a link leads it out of the project")
        write_files({self.folder / path: content for path, content in contents.items()})

    @cached_property
    def _listed(self) -> Slices:
        return read_slices(self.files)


@contextmanager
def refusing(file: Path | None = None) -> Iterator[None]:
    try:
        yield
    except (SliceError, SavedError) as error:
        raise UsageError(f"{file}: {error}" if file else str(error)) from error


def print_json(data: Mapping[str, Any]) -> None:
    print_text(json.dumps({"formatVersion": FORMAT_VERSION, **data}, indent=2) + "\n")
