"""List the requests that a file's tests make."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from unwind_analysis.client_calls import VALUE, own_path
from unwind_analysis.evaluate.budget import CancelledError
from unwind_analysis.evidence.tests.source import Block, Source
from unwind_analysis.evidence.tests.statuses import asserted_status, status_in_row
from unwind_analysis.evidence.tests.tables import Row, rows_around
from unwind_analysis.evidence.tests.urls import Named, Urls
from unwind_analysis.text import Span, Text

Item = TypeVar("Item")

_VERBS = "get|post|put|patch|delete|head|options"
_CALLS = {
    "javascript": re.compile(rf"\.(?P<verb>{_VERBS}|del)\(|(?:\.inject\w*|\brequest|\bfetch)\("),
    "python": re.compile(rf"\.(?P<verb>{_VERBS})(?:_json)?\(|\.(?:request|open|generic)\("),
    "ruby": re.compile(rf"(?<![\w.:@])(?P<verb>{_VERBS})(?:\(| +(?=[\w\"':@]))"),
    "go": re.compile(
        r"\.NewRequest(?:WithContext)?\(|\.(?P<verb>Get|Post|Head)(?:Form)?\("
        r"|\b(?P<helper>(?i:\w*(?:request|req|serve|call)|do|perform|send)\w*)\((?!\))"
    ),
    "java": re.compile(
        rf"\b(?P<verb>{_VERBS}|multipart)(?:For(?:Entity|Object)|\(\)\s*\.uri)?\("
        r"|\.method\((?:HttpMethod\.)?(?P<named>\w+)\)\s*\.uri\(|\.exchange\((?!\))"
    ),
}
_RECEIVER = re.compile(r"(@?)(?:[\w$]+\.)*?([\w$]+)(\((?:[^()]|\([^()]*\))*\))?\s*\.?$")
_CLIENT = re.compile(
    r"(?i)client|request|agent|app|api|server|http|session|test|browser|fastify|^(a?c|self)$"
)
_STAND_IN = re.compile(r"(?i)mock(?!mvc)|nock|stub|factory|respx|router|^(rest|responses|rf)$")
_METHOD = re.compile(rf"""(?i)(?:method\s*=\s*)?(?:["'`]|http\.Method|HttpMethod\.)({_VERBS})["'`]?""")
_METHOD_OPTION = re.compile(rf"""\bmethod["']?\s*(?:[:=]\s*["'`]((?i:{_VERBS}))\b|[:=,}}])""")
_URL_OPTION = re.compile(r"(?:url|path)\s*(?:[:=]\s*|$)")
_ASSIGNED = re.compile(r"(\w+)(?:: ?\w+)? = \(?\s*(?:await\s)?[^=;]*$")
_FOLLOWS = re.compile(r"follow(?:_redirects)?=True|\.redirects\([1-9]")
_SET_UP = re.compile(r"\s*(?:before|subject)\b")
_KEY = re.compile(r"""[{,(?&]\s*\\?["':]?(\w+)\\?["']?\s*(?:[:=]|(?=[,}]))""")
_CONTROLLER = re.compile(r"(?:class|describe)[ (]+(?:::)?([\w:]+Controller)")
_OWN_ROUTE = re.compile(
    r"""\.\w+\(\s*["'](/[^"'\n]*)["'],\s*(?:func|async\b|\([\w, ]*\) =>)|@\w+\.\w+\(["'](/[^"'\n]*)"""
)
# A request that is only built may be for any function that takes one.
_SENT = re.compile(r"ServeHTTP\(|\.(?:Do|Test|Get|Post|Code|StatusCode|Body)\b")
_ALIASES = {"del": "DELETE", "multipart": "POST"}
_LONGEST_RECEIVER = 200
_LONGEST_SET_UP = 1000


class TestedRequest(NamedTuple):
    """`span` is its URL's expression, `status` what the test asserts, and `keys` the names that it sends."""

    test: str
    # Where the test starts, which tells namesakes apart.
    test_start: int
    span: Span
    method: str
    target: str | Named
    status: str | None
    keys: frozenset[str]


class _Call(NamedTuple):
    start: int
    end: int
    method: str
    url: tuple[int, int]
    row: Row | None = None


def requests_in(
    path: str, text: Text, language: str, is_cancelled: Callable[[], bool] = lambda: False
) -> list[TestedRequest]:
    source = Source(text.data, language)
    heads = until_cancelled(_CALLS[language].finditer(source.code), is_cancelled)
    calls = [call for head in heads for call in _calls(source, head)]
    urls = Urls(source)
    targets = [(call, _target(source, urls, call)) for call in until_cancelled(calls, is_cancelled)]
    # A call with no known path may be a map's `get`, or supertest's `request(app)`.
    targets = [(call, target) for call, target in targets if target or language not in ("java", "javascript")]
    starts = [call.start for call, _ in targets]
    # A test that sets up a route of its own is not about the project's.
    served_here = {"".join(one) for one in _OWN_ROUTE.findall(source.raw)} if targets else set()
    found = []
    for call, target in until_cancelled(targets, is_cancelled):
        blocks = source.blocks_around(call.start)
        if target in served_here or not (target and blocks and _is_in_test(source, call, blocks)):
            continue
        later = starts[bisect_left(starts, call.end) :][:1]
        status = _status(source, call, blocks[-1], min([*later, len(source.code)]))
        if language == "go" and not (status or _SENT.search(source.code, call.start, blocks[-1].end)):
            continue
        keys = frozenset(_KEY.findall(source.raw, call.start, call.end))
        name = " ".join(filter(None, (one.title for one in blocks[-2:])))
        start = call.row.start if call.row else blocks[-1].start
        found.append(TestedRequest(name, start, Span(path, *call.url), call.method, target, status, keys))
    return found


def until_cancelled(items: Iterable[Item], is_cancelled: Callable[[], bool]) -> Iterator[Item]:
    for item in items:
        if is_cancelled():
            raise CancelledError
        yield item


def _calls(source: Source, head: re.Match[str]) -> list[_Call]:
    """In a loop over a table, a call is made once for each row."""
    if not _is_on_client(source, head):
        return []
    tests = source.blocks_around(head.start()) if source.language == "go" else []
    rows = rows_around(source, head.start(), tests[0]) if tests else []
    found = [_call(source, head, row) for row in rows] or [_call(source, head, None)]
    return [call for call in found if call]


def _call(source: Source, head: re.Match[str], row: Row | None) -> _Call | None:
    end = source.statement_end(head.start())
    given = source.split(head.end(), ",", None if head[0].endswith("(") else end)
    given = [row.cells.get(source.code[slice(*one)], one) for one in given] if row else given
    verb = head["verb"] or head.groupdict().get("named")
    if (
        source.language == "javascript"
        and verb
        and re.search(r"=>|function", source.code[given[0][1] : given[-1][1]])
    ):
        return None
    if verb:
        method = _ALIASES.get(verb, verb.upper())
        return _Call(head.start(), end, method, _url_among(source, given[:1]) or given[0], row)
    for position, (start, stop) in enumerate(given):
        if (named := _METHOD.fullmatch(source.raw, start, stop)) and given[1:]:
            is_after_url = (
                head[0] == ".exchange(" or named[0].startswith("method") or not given[position + 1 :]
            )
            url = _url_among(source, given) or given[0 if is_after_url else position + 1]
            return _Call(head.start(), end, named[1].upper(), url, row)
    option = _METHOD_OPTION.search(source.raw, head.end(), given[-1][1])
    if source.language in ("go", "java") or (option and not option[1]):
        return None
    options = next((start + 1 for start, _ in given if source.code.startswith("{", start)), None)
    url = _url_among(source, source.split(options, ",") if options else given) or given[0]
    return _Call(head.start(), end, option[1].upper() if option else "GET", url)


def _url_among(source: Source, given: list[tuple[int, int]]) -> tuple[int, int] | None:
    for start, end in given:
        if option := _URL_OPTION.match(source.code, start, end):
            return option.end() if option.end() < end else start, end
    return None


def _is_on_client(source: Source, head: re.Match[str]) -> bool:
    before = source.code[max(head.start() - _LONGEST_RECEIVER, 0) : head.start()]
    if source.language == "ruby":
        # A routing spec only asks where a request would go.
        return not before.endswith("expect(")
    if head.groupdict().get("helper"):
        return not (before.endswith("func ") or _STAND_IN.search(head[0]))
    if head[0].startswith(("fetch", "request", ".inject", ".NewRequest")):
        return True
    if source.language == "java":
        return not re.search(r"(?:stubFor|WireMock\.|verify)\W*$", before)
    # The pattern is tried at every offset, so it gets only the end of the line that it needs.
    receiver = _RECEIVER.search(before.rstrip().rpartition("\n")[2].rpartition("= ")[2].lstrip())
    if receiver is None:
        return before.rstrip().endswith(")")
    if receiver[1] or _STAND_IN.search(receiver[2]):
        return False
    return bool(receiver[3] or _CLIENT.search(receiver[2]))


def _target(source: Source, urls: Urls, call: _Call) -> str | Named | None:
    action = re.fullmatch(r":(\w+)", source.code[slice(*call.url)])
    if action and (controller := _CONTROLLER.search(source.code)):
        return Named(f"{controller[1]}#{action[1]}")
    url = urls.at(*call.url)
    path = url if isinstance(url, Named) else own_path(url)
    # A Go test that calls one handler itself gives it any path, and an unknown start may be all of the path.
    is_vague = source.language == "go" or str(url).startswith(VALUE)
    return None if path == "/" and is_vague else path or None


def _is_in_test(source: Source, call: _Call, blocks: list[Block]) -> bool:
    if any(one.is_skipped for one in blocks):
        return False
    if not blocks[-1].is_group:
        return True
    # RSpec's examples often share one request, which their group makes.
    lines = _lines_around(source, call.start)
    return source.language == "ruby" and any(map(_SET_UP.match, lines))


def _lines_around(source: Source, offset: int) -> Iterator[str]:
    """Yield the offset's line, and the one that opens its block."""
    own, *above = reversed(source.code[max(offset - _LONGEST_SET_UP, 0) : offset].split("\n"))
    yield own
    indent = source.indent(offset)
    yield next((one for one in above if one.strip() and len(one) - len(one.lstrip()) < indent), "")


def _status(source: Source, call: _Call, block: Block, next_call: int) -> str | None:
    code, line = source.code, source.chain_start(call.start)
    if _FOLLOWS.search(code, call.start, call.end):
        return None
    end = min(block.end, next_call)
    if block.is_group:
        # An inner group sets up another case.
        end = min([end, *(one.start for one in source.blocks if one.is_group and one.start > call.start)])
    if source.language in ("ruby", "go"):
        redirect = code.find("follow_redirect!", call.end, end)
        own = call.row and status_in_row(source, call.start, end, call.row.cells)
        return own or asserted_status(source, call.start, end if redirect < 0 else redirect, None)
    if own := asserted_status(source, call.start, call.end, None):
        return own
    if assigned := _ASSIGNED.search(code, line, call.start):
        again = re.compile(rf"\b{assigned[1]} = ").search(code, call.end, block.end)
        if source.language != "java":
            end = block.end
        return asserted_status(source, call.end, min(end, again.start()) if again else end, assigned[1])
    if source.language == "java":
        # The request's builder ends within `perform(…)`, and the assertions follow that.
        return asserted_status(source, call.start, min(end, code.find(";", call.end) % (len(code) + 1)), None)
    return asserted_status(source, line, source.statement_end(line), None)
