"""Tell whether a scan would destroy something in a saved Spec.

A written Spec ends with a checksum of the scanned facts in it. Additions, comments and layout do not count.
"""

from unwind_analysis.saved.additions import is_within
from unwind_analysis.saved.checksum import CHECKSUM_PREFIX, checksum_of
from unwind_analysis.saved.completing import Data
from unwind_analysis.saved.reading import Saved
from unwind_analysis.saved.rescanning import Rescan, scanned_part
from unwind_model.spec import CHECKSUM_KEY
from unwind_server.documents import BLANK_CHECKSUM, text_checksum, to_text


def with_checksum(data: Data) -> Data:
    return data | {CHECKSUM_KEY: checksum_of(scanned_part(data))}


def loss(saved: Saved, rescan: Rescan) -> str | None:
    """Say what of the saved Spec is neither a scan's nor kept."""
    if rescan.overruled:
        return f"the code has another {rescan.overruled[0]}"
    before, written = scanned_part(saved.data), saved.data.get(CHECKSUM_KEY)
    if written is None:
        before.pop("schemaVersion", None)
        return (
            None
            if is_within(before, rescan.data)
            else "it has no checksum, and facts that differ from the code"
        )
    if written == (found := checksum_of(before)) or found == checksum_of(scanned_part(rescan.data)):
        return None
    # Earlier versions wrote a checksum of the text, and did not say which descriptions came from the code.
    blank, is_json = {CHECKSUM_KEY: CHECKSUM_PREFIX + BLANK_CHECKSUM}, saved.text.data.startswith(b"{")
    texts = (to_text(data | blank, is_json=is_json) for data in (before, saved.data))
    is_intact = any(written == CHECKSUM_PREFIX + text_checksum(text) for text in texts)
    return None if is_intact else "a scanned fact in it was edited"
