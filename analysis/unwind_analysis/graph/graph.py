"""Answer questions about the call graph."""

from unwind_analysis.graph.index import Index


class Graph(Index):
    """It belongs to its project's thread, and answers for one analysis."""
