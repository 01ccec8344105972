"""Pushed text stays text, on every page."""

import re

import pytest

from tests.hub.web import marked
from tests.hub.web.browsing import Browser
from tests.hub.web.test_access import OF_A_PROJECT
from unwind_server.hub.web.markdown import Targets, render_markdown

TARGETS = Targets({"table:__init__.py:a": "/node"}.get, {"layers/b.md": "/b"}.get)


def assert_harmless(address, page):
    for tag, attributes in page.elements:
        assert not tag.startswith("x-") and tag not in ("script", "style", "iframe"), address
        assert not [one for one in attributes if one.startswith("on") or one == "style"], address
        assert attributes.get("src", "/assets/").startswith("/assets/"), address


def test_markup_in_every_pushed_field_is_shown_as_text(server, dev, home, browser):
    server.client(server.admin.token, dev.project).push(marked.FILES, message=marked.MESSAGE)
    pages = browser.crawl(home) | {"/": browser.open("/")}
    for address, page in pages.items():
        assert page.status == 200, address
        assert_harmless(address, page)
    for path in (path for method, path in OF_A_PROJECT if method == "GET"):
        assert any(re.fullmatch(re.sub(r"{\w+}", ".+", path) + r"(\?.*)?", one) for one in pages), path
    # A diff shows all of a file, and so would hide a field that its own page had lost.
    text = "".join(page.text for address, page in pages.items() if "/history/" not in address).lower()
    assert {name for name in marked.NAMES if f"<x-{name} onclick=1>" not in text} == set()


def test_markup_in_an_address_or_a_form_is_shown_as_text(server, home, pushed, browser):
    markup, admin = marked.spelled("typed"), Browser(server, server.admin.token)
    for address in (f"{home}/{page}" for page in ("spec", "gaps", "history", "node", f"docs/{markup}")):
        assert_harmless(address, browser.open(address, q=markup, path=markup, id=markup))
    for address in ("/tokens", "/admin/users", "/admin/projects", "/login"):
        assert_harmless(address, admin.send(address, name=markup, next=markup))
    assert markup in browser.open(f"{home}/spec", q=markup).all("input", "value")


@pytest.mark.parametrize(
    "target",
    ["javascript:alert(1)", "JaVa&#83;cript:1", "data:text/html,1", "//a.test", "/logout", "a.md", "ftp://a"],
)
def test_an_unsafe_or_unknown_link_is_no_link(target):
    assert "<a" not in render_markdown(f"[one]({target}) <{target}>", "layers/c.md", TARGETS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[a](https://a.test)", '<a href="https://a.test" rel="noreferrer nofollow">a</a>'),
        ("[a](../b.md#Two)", 'href="/b#doc-two"'),
        ("![map](https://a.test/a.png)", '<p><span class="badge">Image: map</span></p>'),
        ("<!-- unwind: table:__init__.py:a -->", 'href="/node"><code>table:__init__.py:a</code>'),
        ("See `table:__init__.py:a`", 'href="/node"'),
        ("<!-- unwind: table:gone -->", 'class="anchor stale"'),
        ("a<!-- a\nnote -->b", "<p>ab</p>"),
        ("`<!-- a -->`", "<code>&lt;!-- a --&gt;</code>"),
        ("\\[do not\\] Why", '<span class="badge red">DON&#39;T</span> Why'),
        ("# Two\n# Two", '<h2 id="doc-two-1">'),
        ("| a |\n|--:|", '<th class="right">'),
        ("- [x] Keep", "☑ Keep"),
    ],
)
def test_markdown(text, expected):
    assert expected in render_markdown(text, "layers/sub/c.md", TARGETS)
