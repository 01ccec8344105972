"""Link the tests' requests to endpoints. A file is read once for each state of its text."""

import posixpath
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from weakref import WeakKeyDictionary

from unwind_analysis.analysis import Analysis
from unwind_analysis.evidence.addresses import Address, RouteTable, address_of
from unwind_analysis.evidence.tests.names import RouteNames
from unwind_analysis.evidence.tests.requests import TestedRequest, requests_in, until_cancelled
from unwind_analysis.evidence.tests.urls import Named
from unwind_analysis.facts import Route
from unwind_analysis.languages import language_of
from unwind_analysis.search import Request
from unwind_analysis.text import Text
from unwind_analysis.workspace.listing import is_test

Tests = dict[Address, list[TestedRequest]]

_MOST_PATHS_KEPT = 65_536

_read: WeakKeyDictionary[Text, list[TestedRequest]] = WeakKeyDictionary()


def link_tests(analysis: Analysis, is_cancelled: Callable[[], bool] = lambda: False) -> Tests:
    """It raises `CancelledError` once `is_cancelled` says so, and keeps what it has read by then."""
    routes = analysis.routing.routes
    table, names = RouteTable(routes), RouteNames(analysis)
    reached: dict[tuple[str, str | Named, str], list[Route]] = {}
    tests: Tests = defaultdict(list)
    for path, text in until_cancelled(texts_of_tests(analysis) if routes else (), is_cancelled):
        language = _language_of_test(path)
        if text not in _read:
            _read[text] = requests_in(path, text, language, is_cancelled)
        for request in until_cancelled(_read[text], is_cancelled):
            method, target = request.method, request.target
            if (key := (method, target, language)) not in reached:
                reached[key] = (
                    names.routes(target.name, method, language)
                    if isinstance(target, Named)
                    else table.serving(Request(method, target), may_lack_base=True)
                )
            if address := _nearest(reached[key], path):
                tests[address].append(request)
    return dict(tests)


def texts_of_tests(analysis: Analysis) -> list[tuple[str, Text]]:
    return [(path, analysis.texts[path]) for path in sorted(filter(_language_of_test, analysis.texts))]


def distinct_tests(requests: list[TestedRequest]) -> list[TestedRequest]:
    """Return the first request of each test."""
    first = {(one.span.path, one.test_start): one for one in reversed(requests)}
    return sorted(first.values(), key=lambda one: one.span)


@lru_cache(maxsize=_MOST_PATHS_KEPT)
def _language_of_test(path: str) -> str:
    language = language_of(path) if is_test(path) else None
    return language.name if language else ""


def _nearest(routes: list[Route], path: str) -> Address | None:
    """Of several services with such an endpoint, a test is about the one whose code is nearest."""
    nearness = {address_of(one): _shared_folders(one.file, path) for one in routes}
    best = [address for address, own in nearness.items() if own == max(nearness.values())]
    return best[0] if len(best) == 1 else None


def _shared_folders(first: str, second: str) -> int:
    return len(posixpath.commonpath([f"top/{first}", f"top/{second}"]).split("/"))
