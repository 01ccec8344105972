"""A scan with all that people have added, in the saved Spec and in tagged docs."""

import re

from unwind_analysis.catalog import Catalog
from unwind_analysis.saved.reading import Saved
from unwind_analysis.saved.rescanning import Rescan, rescan
from unwind_model.spec import Spec

_FROM_DOCS = re.compile(rb"""(?:origin|kind)["']?: *["']?docs\b""")


def with_additions(catalog: Catalog, fresh: Spec, saved: Saved | None) -> Rescan:
    """A project that never had tagged docs imports nothing of them."""
    if not (catalog.analysis.may_have_docs or (saved and had_docs(saved))):
        return rescan(saved, fresh) if saved else Rescan(fresh.to_data())
    from unwind_analysis.tagged.stating import saved_without_docs, state_docs

    result = rescan(saved_without_docs(saved), fresh) if saved else Rescan(fresh.to_data())
    state_docs(catalog, result)
    return result


def had_docs(saved: Saved) -> bool:
    return b"docs" in saved.text.data and _FROM_DOCS.search(saved.text.data) is not None
