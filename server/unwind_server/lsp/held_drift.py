"""Keep field drift steady between audits, and show each finding on the side where the user caused it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from unwind_analysis.facts import Diagnostic, Related
from unwind_analysis.text import Edit, Span, Text, difference_of

Identity = tuple[str, str]


@dataclass
class HeldDrift:
    """An audit follows each analysis. Until it ends, the last one's findings move with the text."""

    diagnostics: list[Diagnostic] = field(default_factory=list)
    texts: Mapping[str, Text] = field(default_factory=dict)
    # The file that each finding is shown in, if it is not its own. None until the first audit.
    homes: dict[Identity, str | None] | None = None

    def take(self, found: list[Diagnostic], texts: Mapping[str, Text], edited: str | None) -> None:
        """`edited` is the file that was typed in last."""
        known = self.homes
        self.homes = {
            identity(one): None if known is None else known.get(identity(one), edited) for one in found
        }
        self.diagnostics = [_turned(one, self.homes[identity(one)]) for one in found]
        self.texts = texts

    def follow(self, texts: Mapping[str, Text]) -> None:
        """A finding whose own token is being typed in goes."""
        paths = {span.path for one in self.diagnostics for span in (one.span, *(r.span for r in one.related))}
        changes = {
            path: difference_of(path, self.texts[path], texts[path])
            for path in paths & texts.keys()
            if texts[path] is not self.texts[path]
        }

        def moved(span: Span) -> Span | None:
            if span.path not in changes:
                return span if span.path in texts else None
            return moved_by(changes[span.path], span)

        if changes or not paths <= texts.keys():
            self.diagnostics = [
                replace(
                    one,
                    span=span,
                    anchors=(),
                    related=tuple(
                        Related(to, other.message) for other in one.related if (to := moved(other.span))
                    ),
                )
                for one in self.diagnostics
                if (span := moved(one.span))
            ]
        self.texts = texts


def moved_by(change: Edit, span: Span) -> Span | None:
    old, inserted = change
    growth = len(inserted.encode()) - (old.end - old.start)
    if span.end <= old.start:
        return span
    return Span(span.path, span.start + growth, span.end + growth) if old.end <= span.start else None


def identity(diagnostic: Diagnostic) -> Identity:
    return diagnostic.code, diagnostic.message


def _turned(diagnostic: Diagnostic, home: str | None) -> Diagnostic:
    there = [one for one in diagnostic.related if one.span.path == home]
    if home == diagnostic.span.path or len(there) != 1:
        return diagnostic
    others = (one for one in diagnostic.related if one is not there[0])
    related = (Related(diagnostic.span, "The other side"), *others)
    return replace(diagnostic, span=there[0].span, anchors=(), related=related)
