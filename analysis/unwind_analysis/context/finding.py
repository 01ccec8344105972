"""Run every finder, and join what they find to the register."""

from functools import partial

from unwind_analysis.catalog import Catalog
from unwind_analysis.context.authorship import authors_of, history_findings
from unwind_analysis.context.contradictions import doc_findings, review_findings
from unwind_analysis.context.keeping import joined
from unwind_analysis.context.making import gaps_of
from unwind_analysis.context.nodes import Nodes
from unwind_analysis.context.register import Register
from unwind_analysis.context.rules import Rules
from unwind_analysis.context.sources import Sources
from unwind_analysis.context.todos import todos
from unwind_analysis.context.unused import Unused
from unwind_analysis.history.log import read_log
from unwind_analysis.review.queue import Review
from unwind_analysis.saved.reading import Saved
from unwind_analysis.tagged.reading import read_docs
from unwind_analysis.workspace.artifacts import artifacts_in
from unwind_model.gaps import Gap


def find_gaps(catalog: Catalog, nodes: Nodes, saved: Saved | None, register: Register) -> list[Gap]:
    """`nodes` are those of the code as it stands, with what people have said of them."""
    analysis = catalog.analysis
    sources, log = Sources(analysis.texts), read_log(analysis.root)
    docs = read_docs(artifacts_in(analysis.root))
    findings = [
        *doc_findings(nodes, docs),
        *review_findings(Review(catalog, saved)),
        *Rules(nodes, sources, docs).findings(),
        *Unused(analysis, nodes).findings(),
        *todos(nodes, sources),
        *(history_findings(log, nodes) if log else ()),
    ]
    found = gaps_of(findings, nodes, partial(authors_of, log))
    return joined(register.gaps, found, nodes, has_history=log is not None)
