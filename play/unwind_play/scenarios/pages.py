"""The named values of an HTML page, where frameworks put a CSRF token."""

from html.parser import HTMLParser

_ATTRIBUTES = {"input": "value", "meta": "content"}


def fields_of(page: str) -> dict[str, str]:
    """Return the first `input` or `meta` of each name."""
    found: dict[str, str] = {}

    class Reader(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            given = dict(attrs)
            if tag in _ATTRIBUTES and (name := given.get("name")):
                found.setdefault(name, given.get(_ATTRIBUTES[tag]) or "")

    # Before Python 3.13, the parser fails an assertion on an unknown marked section.
    Reader().feed(page.replace("<![", "<!-["))
    return found
