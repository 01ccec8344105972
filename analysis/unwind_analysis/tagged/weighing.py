"""Hold every fenced block of the docs against the code."""

from collections.abc import Iterator
from typing import NamedTuple

from unwind_analysis.drift.documents import read_excerpt
from unwind_analysis.drift.fields.stated import Stated
from unwind_analysis.drift.promises import Written
from unwind_analysis.drift.tree import TreeError, parse_tree
from unwind_analysis.tagged.blocks import BlockError, Compared, Form, form_of, is_declared, text_of
from unwind_analysis.tagged.finding import Anchored
from unwind_analysis.tagged.pages import Block, Page
from unwind_analysis.tagged.payloads import compare_openapi, compare_schema
from unwind_analysis.tagged.tables import compare_ddl, compare_row
from unwind_analysis.tagged.targets import Target


class Weighed(NamedTuple):
    """One with a `fault` was not compared."""

    page: Page
    block: Block
    compared: Compared
    fault: BlockError | None = None


def weigh_blocks(anchored: Anchored) -> Iterator[Weighed]:
    """The blocks of a stale anchor wait until it is mended."""
    for page in anchored.docs.pages:
        owned = [
            (one, target)
            for o in page.items
            if o.blocks and (target := anchored.find(o.id))
            for one in o.blocks
        ]
        for block, target in (*owned, *((one, None) for one in page.loose_blocks)):
            if not (form := form_of(block)):
                continue
            try:
                yield Weighed(page, block, _compare(anchored, page, block, form, target))
            except BlockError as error:
                if form == "ddl" or is_declared(block):
                    yield Weighed(page, block, Compared([], []), error)


def _compare(anchored: Anchored, page: Page, block: Block, form: Form, own: Target | None) -> Compared:
    text, entity = text_of(block, page), own.node.entity if own else None
    if form == "ddl":
        return compare_ddl(anchored.catalog, page.file, text, entity)
    try:
        tree = parse_tree(page.file, text)
    except TreeError as error:
        raise BlockError(str(error), min(error.offset, len(page.text.data))) from error
    document, root = read_excerpt(tree), Written(tree, tree.root)
    if form == "openapi":
        if document.fault:
            raise BlockError(document.fault.problem, document.fault.span.start)
        return compare_openapi(anchored, document, root, own)
    if own and own.node.route:
        return compare_schema(anchored, document, root, own, block)
    if own and own.kind == "entity" and entity:
        return compare_row(anchored.catalog, entity, root, Stated(document.follow))
    return Compared([], [])
