"""Find the status that a test asserts of a response."""

import re
from collections.abc import Iterator
from http import HTTPStatus

from unwind_analysis.evidence.tests.source import Source

_CODES = {name.replace("_", ""): str(int(code)) for name, code in HTTPStatus.__members__.items()} | {
    "UNPROCESSABLEENTITY": "422",
    "UNPROCESSABLECONTENT": "422",
    "PAYLOADTOOLARGE": "413",
    "MISSING": "404",
    "SUCCESS": "2XX",
    "SUCCESSFUL": "2XX",
    "2XXSUCCESSFUL": "2XX",
    "REDIRECT": "3XX",
    "3XXREDIRECTION": "3XX",
    "4XXCLIENTERROR": "4XX",
}
_VALUE = r"(?:\w+\.)*(?:HTTP_)?(\d{3})(?!\d)|(?:(?:\w+\.)*\w*(?i:status|codes)\w*\.|\w+\.Status|:)(\w+)"
_DIRECT = re.compile(
    rf"(?:\.expect|\.expectStatus|\.statusCode|\.status|\.hasStatus|[sS]tatus\(\)\s*\.is(?:EqualTo)?"
    rf"|(?<!not_to )(?<!to_not )have_http_status|assert_response)[( ]\s*(?:{_VALUE})"
    r"|[sS]tatus\(\)\s*\.is(\w+)\(\)|\bexpect\(response\)\.to be_(\w+)"
)
_REDIRECT = re.compile(r"assertRedirects\(|assert_redirected_to\b|\.to redirect_to\b")
# A test's own helper is given the status to expect.
_EXPECTED = re.compile(rf"\bexpected_(?:status(?:_code)?|code)=(?:{_VALUE})")
_HELPER = re.compile(r"\bassert(?:_?(?i:(?:http_?)?status(?:_?code)?)|(\d{3})|(Contains|NotContains))\(")
_READ = re.compile(
    r"(\w*)(?:\.Result\(\)|\.getResponse\(\))?\.(?:status(?:_code|Code)?|StatusCode|Code|getStatus\w*)\b"
)
_CLAIM = re.compile(r"assert|expect|should|Equal|\bt\.(?:is|equal|same)|require\.|must_")
_HEDGE = re.compile(r"[nN]ot(?:\b|_|E|In|Be)|_not\b|!=|[^=]>|<|\bin\b|In\(|\bor\b|\|\||Less|Greater|refute")
_NAMED_VALUE = re.compile(rf"(?<![\w.:\[])(?:{_VALUE})")
_SUBJECT = re.compile(r"\s*(?:await |return )?(?:(?:expect|assertThat)\()?([\w$]+)")
_NOT_RESPONSES = ("body", "data", "json", "error", "err")


def asserted_status(source: Source, start: int, end: int, variable: str | None) -> str | None:
    """Return a status such as `201`, or a class such as `2XX`. `variable` holds the response."""
    found = sorted(_assertions(source, start, end, variable))
    if exact := next((status for _, status in found if status.isdigit()), None):
        return exact
    return found[0][1] if found else "3XX" if _REDIRECT.search(source.code, start, end) else None


def status_in_row(source: Source, start: int, end: int, cells: dict[str, tuple[int, int]]) -> str | None:
    """Return the status in the cell that the response's is compared with."""
    for read in _READ.finditer(source.code, start, end):
        for name in re.findall(r"[\w.]+", _statement(source, read.start()).partition("{")[0]):
            if name in cells and (value := _NAMED_VALUE.fullmatch(source.code, *cells[name])):
                return _status(value)
    return None


def _assertions(source: Source, start: int, end: int, variable: str | None) -> Iterator[tuple[int, str]]:
    code = source.code
    for direct in _DIRECT.finditer(code, start, end):
        line = code[source.line_start(direct.start()) : direct.start()]
        subject = _SUBJECT.match(code, source.chain_start(direct.start()))
        is_other = variable and not (subject and subject[1] == variable)
        if (status := _status(direct)) and not is_other and not _HEDGE.search(line[-len(".not.have") :]):
            yield direct.start(), status
    for given in _EXPECTED.finditer(code, start, end):
        yield from [(given.start(), status)] if (status := _status(given)) else []
    for helper in _HELPER.finditer(code, start, end) if source.language == "python" else ():
        arguments = [code[slice(*one)] for one in source.split(helper.end(), ",")]
        if variable in arguments and (status := helper[1] or _helper_status(arguments, bool(helper[2]))):
            yield helper.start(), status
    for read in _READ.finditer(code, start, end):
        if read[1] in _NOT_RESPONSES or (variable and read[1] != variable):
            continue
        statement = _statement(source, read.start())
        if source.language == "go" and statement.lstrip().startswith("if "):
            # A Go test fails where the status differs.
            statement = statement.partition("{")[0]
            statement = "assert " + statement.replace("!=", "==") if "!=" in statement else ""
        values = {status for one in _NAMED_VALUE.finditer(statement) if (status := _status(one))}
        if len(values) == 1 and _CLAIM.search(statement) and not _HEDGE.search(statement):
            yield read.start(), values.pop()


def _helper_status(arguments: list[str], is_of_content: bool) -> str | None:
    """Django's `assertContains` also asserts 200, unless it is given another status."""
    if is_of_content:
        named = (one.removeprefix("status_code=") for one in arguments if one.startswith("status_code="))
        arguments = [next(named, "200")]
    return next((_status(value) for one in arguments if (value := _NAMED_VALUE.fullmatch(one))), None)


def _statement(source: Source, offset: int) -> str:
    start = source.line_start(offset)
    above = source.line_start(max(start - 1, 0))
    if source.code[above:start].rstrip().endswith("("):
        start = above
    return source.code[start : max(source.statement_end(start), offset)]


def _status(match: re.Match[str]) -> str | None:
    word = next(one for one in match.groups() if one)
    if word.isdigit():
        return word if "100" <= word < "600" else None
    return _CODES.get(word.replace("_", "").upper())
