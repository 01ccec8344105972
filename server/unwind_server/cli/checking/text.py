"""Findings for a person at a terminal."""

from collections import Counter
from collections.abc import Iterator

from unwind_model.findings import Finding
from unwind_model.wording import counted

# More hints than this would bury the warnings.
_MOST_HINTS = 5
_MOST_RELATED = 3


def text_lines(
    findings: list[Finding], *, lists_all_hints: bool, fixable: int, accepted: int
) -> Iterator[str]:
    hints = Counter(one.code for one in findings if one.severity == "hint")
    sums_hints = hints.total() > _MOST_HINTS and not lists_all_hints
    for finding in findings:
        if not (sums_hints and finding.severity == "hint"):
            yield from _lines_of(finding)
    if sums_hints:
        listed = ", ".join(f"{number} {code}" for code, number in hints.most_common())
        yield f"{counted(hints.total(), 'hint')} left out: {listed}. --hints lists them."
    yield _summary(findings, fixable, accepted)


def _lines_of(finding: Finding) -> Iterator[str]:
    place = f"{finding.path}:{finding.line}:{finding.column}"
    yield f"{place}: {finding.severity}: {finding.statement} [{finding.code}]"
    for other in finding.related[:_MOST_RELATED]:
        yield f"    {other.path}:{other.line}:{other.column}: {other.message}"
    if more := finding.related[_MOST_RELATED:]:
        yield f"    and {counted(len(more), 'more place')}"


def _summary(findings: list[Finding], fixable: int, accepted: int) -> str:
    failures = [one for one in findings if one.fails_check]
    breaking = sum(bool(one.breaks) for one in failures)
    warnings = counted(len(failures), "warning") + f" ({breaking} breaking)" * bool(breaking)
    sentences = [
        f"{warnings}, {counted(len(findings) - len(failures), 'note')}." if findings else "No findings."
    ]
    sentences += [f"--fix mends {fixable}."] * bool(fixable)
    sentences += [f"The baseline accepts {counted(accepted, 'finding')}."] * bool(accepted)
    return " ".join(sentences)
