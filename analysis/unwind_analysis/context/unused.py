"""Find the endpoints that nothing is seen to call, where most of a service's others are seen to be called."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from unwind_analysis.analysis import Analysis
from unwind_analysis.client_calls import client_calls
from unwind_analysis.compile import endpoint_routes
from unwind_analysis.context.making import Finding
from unwind_analysis.context.nodes import Nodes
from unwind_analysis.evidence.addresses import RouteTable, address_of
from unwind_analysis.evidence.store import stored_evidence
from unwind_analysis.evidence.tests.index import link_tests
from unwind_analysis.languages import language_of
from unwind_analysis.routing.templates import shape
from unwind_analysis.text import Span, Text
from unwind_analysis.workspace.listing import is_test, list_files
from unwind_analysis.workspace.reading import read_file
from unwind_model.gaps import GapEvidence, GapPriority
from unwind_model.spec import Endpoint

# Silence means something only from a source that reaches this many of a service's endpoints, and this share.
_LEAST_REACHED = 4
_LEAST_SHARES = {"traffic": 0.5, "clients": 0.6, "tests": 0.75}
_PRIORITIES: dict[str, GapPriority] = {"traffic": "high", "clients": "medium", "tests": "low"}
_NOTES = {
    "traffic": "Recorded traffic reaches {} of the service's {} endpoints, but not this one.",
    "clients": "The project's own code calls {} of the service's {} endpoints, but not this one.",
    "tests": "Tests call {} of the service's {} endpoints, but not this one.",
}
_LARGEST_BUNDLE = 20_000_000
_PAGES = (".html", ".htm", ".erb", ".haml", ".slim", ".j2", ".jinja", ".jinja2", ".vue", ".svelte", ".ejs")
_MORE_PAGES = (".hbs", ".pug", ".njk", ".jsp", ".tmpl", ".gohtml", ".ftl", ".astro")
# Their callers are outside the project, and outside most recordings.
_CALLED_FROM_OUTSIDE = re.compile(
    r"(?i)health|/(ready|live)(z|ness)?\b|/ping|metrics|hooks?\b|callback|well-known|robots|favicon|sitemap"
    r"|swagger|openapi|/docs\b|/static\b|manifest|oauth|oidc|saml|\.(rss|atom)|/feeds?\b"
)
_IMPORT = re.compile(r"^\s*(import|from|package|#|//|\*)|\brequire\(|\bfrom ['\"]")
_MENTION = re.compile(r"(?<=[/\"'`.:])[A-Za-z][\w-]*|\b\w+(?=_(?:path|url)\b)")


class Unused:
    def __init__(self, analysis: Analysis, nodes: Nodes) -> None:
        self._analysis, self._nodes = analysis, nodes
        self._routes = {name: own[0] for name, own in endpoint_routes(analysis).items()}
        self._reached: dict[str, set[tuple[str, str]]] = {source: set() for source in _LEAST_SHARES}
        # The lines whose URL is known to mean an endpoint.
        self._understood: set[tuple[str, int]] = set()

    def findings(self) -> Iterator[Finding]:
        self._read_callers()
        services = defaultdict(list)
        for one in self._nodes.spec.endpoints:
            if one.id in self._routes:
                services[one.service].append(one)
        for endpoints in services.values():
            counts = {
                source: sum(self._key(one) in reached for one in endpoints)
                for source, reached in self._reached.items()
            }
            telling = {
                source: count
                for source, count in counts.items()
                if count >= max(_LEAST_REACHED, _LEAST_SHARES[source] * len(endpoints))
            }
            for one in endpoints if telling else ():
                is_reached = any(self._key(one) in reached for reached in self._reached.values())
                if not is_reached and not self._may_be_called(one):
                    yield self._finding(one, telling, len(endpoints))

    def _key(self, endpoint: Endpoint) -> tuple[str, str]:
        return address_of(self._routes[endpoint.id])[1:]

    def _read_callers(self) -> None:
        analysis = self._analysis
        for route in analysis.routing.routes:
            for span in (route.registration.focus, *(one.span for one in route.steps)):
                self._understand(span)
        for address, requests in link_tests(analysis).items():
            self._reached["tests"].add(address[1:])
            for one in requests:
                self._understand(one.span)
        for _, recording, _ in stored_evidence(analysis.root):
            # Scenarios and traced tests show what can be called, and not what is.
            source = "traffic" if recording and recording.kind in ("har", "opentelemetry") else "tests"
            seen = recording.endpoints if recording else ()
            self._reached[source] |= {(one.method, shape(one.path)) for one in seen}
        table = RouteTable(analysis.routing.routes)
        for path, text in self._texts.items():
            for call in () if is_test(path) else client_calls(path, text):
                place = path, text.line_of(call.span.start)
                is_registration = place in self._understood and path in analysis.routes_by_file
                for route in () if is_registration else table.serving(call.request, may_lack_base=True):
                    self._reached["clients"].add(address_of(route)[1:])
                    self._understood.add(place)

    def _understand(self, span: Span) -> None:
        self._understood.add((span.path, self._analysis.line(span) - 1))

    @cached_property
    def _texts(self) -> dict[str, Text]:
        root = self._analysis.root
        texts = {path: self._analysis.texts[path] for path in self._analysis.texts if language_of(path)}
        for path in self._unscanned:
            if text := read_file(root / path, path)[0]:
                texts[path] = text
        return texts

    @cached_property
    def _unscanned(self) -> list[str]:
        listed = list_files(self._analysis.root, lambda name: name.endswith((*_PAGES, *_MORE_PAGES, ".js")))
        return sorted(one for one in listed.stamps if one not in self._analysis.texts)

    def _bundled_words(self) -> Iterator[str]:
        """A front end that is there only as a minified bundle still has its URLs."""
        for path in (one for one in self._unscanned if one not in self._texts):
            with suppress(OSError), (self._analysis.root / path).open("rb") as stream:
                yield from (one.decode() for one in re.findall(rb"/([\w-]+)", stream.read(_LARGEST_BUNDLE)))

    @cached_property
    def _mentions(self) -> set[str]:
        """The words that may be part of a URL or of a route's name, where no call was recognised."""
        words = set(self._bundled_words())
        for path, text in self._texts.items():
            is_backend = path in self._nodes.lines
            for number, line in enumerate(re.split(r"\r\n|\r|\n", text.data.decode(errors="replace"))):
                may_link = not is_backend or re.search(r"(?i)url|_path\b|redirect|reverse|href|['\"`]/", line)
                if may_link and (path, number) not in self._understood and not _IMPORT.search(line):
                    words.update(_MENTION.findall(line))
        return words | {part for one in words for part in re.split(r"[-_]", one)}

    def _may_be_called(self, endpoint: Endpoint) -> bool:
        words = [posixpath.splitext(one)[0] for one in endpoint.path.split("/") if one and "{" not in one]
        if not words or endpoint.method in ("HEAD", "OPTIONS") or _CALLED_FROM_OUTSIDE.search(endpoint.path):
            return True
        handler = (endpoint.handler and endpoint.handler.name) or ""
        return not self._mentions.isdisjoint((words[-1], re.split(r"[.#]", handler)[-1]))

    def _finding(self, endpoint: Endpoint, telling: dict[str, int], total: int) -> Finding:
        route, title = self._routes[endpoint.id], self._nodes.titles[endpoint.id]
        focus = route.registration.focus
        place = GapEvidence(
            note="No test, client or page names it.", file=focus.path, line=self._analysis.line(focus)
        )
        notes = (GapEvidence(note=_NOTES[source].format(count, total)) for source, count in telling.items())
        return Finding(
            kind="dead-endpoint",
            what=endpoint.method,
            where=shape(endpoint.path),
            priority=_PRIORITIES[next(iter(telling))],
            audience="ops",
            subject=title,
            question=f"Does anyone still call {title}?",
            nodes=(endpoint.id,),
            evidence=(place, *notes),
        )
