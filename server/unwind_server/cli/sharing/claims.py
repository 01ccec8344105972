"""`unwind slices claim` and `release` in a linked project."""

from pathlib import Path

from unwind_model.hub import Me
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import print_lines
from unwind_server.sync.checkout import open_checkout
from unwind_server.sync.claiming import change_claim
from unwind_server.sync.errors import RefusedError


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
