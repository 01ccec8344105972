"""Find in git's history the files that keep changing, and those that only one person has worked on."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import median

from unwind_analysis.context.making import Finding
from unwind_analysis.context.nodes import Nodes
from unwind_analysis.history.log import Log
from unwind_model.gaps import GapEvidence

# It is counted back from the newest commit, so that the same history gives the same gaps on any day.
_YEAR = 365 * 24 * 3600
_LEAST_CHURN = 10
_TIMES_THE_MEDIAN = 3
_MOST_CHURNING = 5
_LEAST_SHARE_OF_FIXES = 1 / 3
_LEAST_OWN_COMMITS = 5
# Where one person made more than this share of all commits, it is no news that a file is theirs.
_MOST_OF_ONE_AUTHOR = 0.7
_MOST_PEOPLE = 3
_FIX = re.compile(r"(?i)\b(fix(e[sd])?|bug(fix)?|hotfix|revert|regression)\b")


def authors_of(log: Log | None, path: str) -> list[str]:
    counts = Counter(one.author for one in log.changes.get(path, ())) if log else Counter()
    return [name for name, _ in counts.most_common(_MOST_PEOPLE)]


def history_findings(log: Log, nodes: Nodes) -> Iterator[Finding]:
    if len({one.author for one in log.commits}) > 1:
        since = max(one.time for one in log.commits) - _YEAR
        yield from _churn(log, nodes, since)
        yield from _single_authors(log, nodes, since)


def _churn(log: Log, nodes: Nodes, since: int) -> Iterator[Finding]:
    recent = {path: [one for one in log.changes.get(path, ()) if one.time > since] for path in nodes.declared}
    usual = median(map(len, recent.values())) if recent else 0
    for path in sorted(recent, key=lambda one: (-len(recent[one]), one))[:_MOST_CHURNING]:
        count, fixes = len(recent[path]), sum(bool(_FIX.search(one.subject)) for one in recent[path])
        if count >= max(_LEAST_CHURN, _TIMES_THE_MEDIAN * usual):
            note = f"{count} commits in the history's last year, {fixes} of them fixes; {usual:g} is usual."
            yield Finding(
                kind="churn",
                what="",
                where=path,
                priority="medium" if fixes >= count * _LEAST_SHARE_OF_FIXES else "low",
                audience="developer",
                subject=f"the changes to {path}",
                question=f"Why does {path} change so often, and what is still to come?",
                nodes=tuple(nodes.declared[path]),
                evidence=(GapEvidence(note=note, file=path),),
            )


def _single_authors(log: Log, nodes: Nodes, since: int) -> Iterator[Finding]:
    commits = Counter(one.author for one in log.commits)
    active = {one.author for one in log.commits if one.time > since}
    owned = defaultdict(list)
    for path, own in sorted(nodes.declared.items()):
        changes, creator = log.changes.get(path, []), log.creators.get(path, "")
        is_theirs = len(changes) >= _LEAST_OWN_COMMITS and {one.author for one in changes} == {creator}
        if is_theirs and commits[creator] <= _MOST_OF_ONE_AUTHOR * len(log.commits):
            owned[creator, nodes.capability_of(own, path)].append(path)
    for (author, capability), paths in owned.items():
        gone = "" if author in active else ", who made none in the last year of the history"
        yield Finding(
            kind="single-author",
            what=author,
            where=capability,
            priority="medium" if gone else "low",
            audience="developer",
            subject=f"what {author} knows of {capability}",
            question=f"What does {author} know of {capability} that is written nowhere?",
            nodes=tuple(one for path in paths for one in nodes.declared[path]),
            evidence=tuple(
                GapEvidence(note=f"All its {len(log.changes[one])} commits are by {author}{gone}.", file=one)
                for one in paths
            ),
            people=(author,),
        )
