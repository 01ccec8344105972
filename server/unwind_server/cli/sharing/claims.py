"""The marks of `unwind slices` in a linked project."""

from pathlib import Path

from unwind_model.hub import Me
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import print_lines
from unwind_server.sync.checkout import open_checkout
from unwind_server.sync.claiming import change_claim
from unwind_server.sync.credentials import environment_token, login_for, stored_user
from unwind_server.sync.errors import RefusedError
from unwind_server.sync.folder import Folder
from unwind_server.sync.link import require_link
from unwind_server.sync.remote import Remote


def logged_in_user(root: Path) -> str | None:
    """A stored login knows its user, so it needs no server."""
    server = require_link(Folder(root)).server
    if not environment_token(server, is_named=False):
        return stored_user(server)
    with Remote(login_for(server)) as remote:
        return remote.ask(Me, "me").user


def claim_on_server(root: Path, slice_id: str, by: str | None, *, is_claim: bool, force: bool) -> None:
    with open_checkout(root) as checkout:
        if by is not None and by != (user := checkout.remote.ask(Me, "me").user):
            raise UsageError(
                f"in a linked project a claim is made as {user}, who is logged in; leave out --by"
            )
        try:
            claimant = change_claim(checkout, slice_id, is_claim=is_claim, force=force).by
        except RefusedError as error:
            if error.error.code == "claimed":
                raise UsageError(f"{error.error.message}. An admin can overrule that with --force") from error
            raise
    said = f"{claimant} has claimed {slice_id}" if claimant else f"Nobody claims {slice_id} now"
    print_lines([f"{said}, in {checkout.link}."])
