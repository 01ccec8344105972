"""Verdicts in few words."""

from collections import Counter

from unwind_server.lsp.scenarios.board import Standing

# The worst comes first.
_ORDER = ("failed", "error", "not runnable", "passed", "left out", "not run")
_STALE = " (out of date)"


def verdict_of(standing: Standing | None) -> str:
    if standing is None:
        return "not run"
    return standing.last.verdict.replace("-", " ") + _STALE * (not standing.is_current)


def tally(verdicts: Counter[str]) -> str:
    """Where all have the same verdict, it needs no number."""
    ranked = sorted(verdicts, key=lambda one: (_ORDER.index(one.removesuffix(_STALE)), one))
    return ranked[0] if len(ranked) == 1 else ", ".join(f"{verdicts[one]} {one}" for one in ranked)
