"""Render pushed Markdown. Nothing in it can run, load from elsewhere, or lead anywhere but to a page."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from unwind_analysis.tagged import syntax
from unwind_server.hub.web.wording import tone_of

_OUTWARD = re.compile(r"https?://|mailto:", re.IGNORECASE)
_LONGEST_COMMENT = 2000
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


class Targets(NamedTuple):
    """Each gives the address of a page, or None if there is none."""

    node: Callable[[str], str | None]
    file: Callable[[str], str | None]


def render_markdown(text: str, path: str, targets: Targets) -> Markup:
    tokens = _PARSER.parse(text)
    slugs: Counter[str] = Counter()
    for position, token in enumerate(tokens):
        if token.type in ("heading_open", "heading_close"):
            # The page has its own first heading.
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
        if token.type == "heading_open":
            words = (one.content for one in tokens[position + 1].children or () if one.type != "comment")
            slug = syntax.slug_of("".join(words))
            token.attrSet("id", f"doc-{slug}-{slugs[slug]}" if slugs[slug] else f"doc-{slug}")
            slugs[slug] += 1
        elif style := token.attrs.pop("style", None):
            # The content security policy allows no inline style.
            token.attrSet("class", str(style).removeprefix("text-align:"))
        elif token.children:
            token.children = list(_inline(token.children, path, targets))
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}))


def _inline(tokens: list[Token], path: str, targets: Targets) -> Iterator[Token]:
    is_in_link = False
    for position, token in enumerate(tokens):
        if token.type == "link_open":
            address = _address(str(token.attrs["href"]), path, targets)
            token.attrs = {"href": address, "rel": "noreferrer nofollow"} if address else {}
            is_in_link = bool(address)
            token.tag = "a" if is_in_link else "span"
            yield token
        elif token.type == "link_close":
            token.tag, is_in_link = "a" if is_in_link else "span", False
            yield token
        elif token.type == "image":
            yield _markup(Markup('<span class="badge">Image: {}</span>').format(token.content or "not shown"))
        elif token.type == "code_inline" and not is_in_link and (address := targets.node(token.content)):
            yield _markup(_node_link(token.content, address))
        elif token.type == "comment":
            if anchor := syntax.ANCHOR.match(token.content):
                node = syntax.id_written_as(anchor["id"])
                yield _markup(_node_link(node, targets.node(node)))
        elif token.type == "text":
            box = _BOXES.get(token.content[:4]) if position == 0 else None
            yield _markup(_with_badges(box + token.content[4:] if box else token.content))
        else:
            yield token


def _with_badges(text: str) -> Markup:
    return Markup().join(_badge(one) if odd % 2 else one for odd, one in enumerate(syntax.TAG.split(text)))


def _badge(word: str) -> Markup:
    priority = syntax.priority_named(word)
    spelled = syntax.SPELLINGS[priority].strip("[]")
    return Markup('<span class="badge {}">{}</span>').format(tone_of(priority), spelled)


def _node_link(node: str, address: str | None) -> Markup:
    if address is None:
        return Markup('<code class="anchor stale" title="Not in the Spec">{}</code>').format(node)
    return Markup('<a class="anchor" href="{}"><code>{}</code></a>').format(address, node)


def _address(written: str, path: str, targets: Targets) -> str | None:
    if _OUTWARD.match(written):
        return written
    if node := targets.node(unquote(written)):
        return node
    file, _, heading = unquote(written).partition("#")
    fragment = f"#doc-{syntax.slug_of(heading)}" if heading else ""
    if not file:
        return fragment or None
    page = targets.file(posixpath.normpath(posixpath.join(posixpath.dirname(path), file)))
    return page and page + fragment


def _markup(safe: Markup) -> Token:
    return Token("html_inline", "", 0, content=safe)


def _comment(state: StateInline, silent: bool) -> bool:
    """With HTML off a comment would be text, and the `__` or `*` of an id in it emphasis."""
    if not state.src.startswith("<!--", state.pos):
        return False
    end = state.src.find("-->", state.pos + 4, min(state.posMax, state.pos + _LONGEST_COMMENT))
    if end < 0:
        return False
    if not silent:
        state.push("comment", "", 0).content = state.src[state.pos : end + 3]
    state.pos = end + 3
    return True


_PARSER = MarkdownIt("js-default", {"html": False, "maxNesting": 20})
_PARSER.inline.ruler.before("autolink", "comment", _comment)
