"""Where a document, a path or an operation says that it is served."""

import re

from unwind_analysis.drift.tree import Node

_HOST = re.compile(r"//([^/]+)")
_ORIGIN = re.compile(r"^([^/]*//[^/]*|[^/]+)")


def hosts_of(root: Node) -> list[str]:
    urls = [f"//{root.text_at('host') or ''}", *_urls(root)]
    return [match[1].lower() for url in urls if (match := _HOST.search(url))]


def bases_of(root: Node) -> list[str]:
    return list(dict.fromkeys(filter(None, (_ORIGIN.sub("", url).rstrip("/") for url in _urls(root)))))


def _urls(root: Node) -> list[str]:
    urls = [root.text_at("basePath") or ""]
    for server in servers.items if (servers := root.get("servers")) else ():
        url = server.text_at("url") or ""
        for name, (_, variable) in (
            variables.pairs().items() if (variables := server.get("variables")) else ()
        ):
            url = url.replace(f"{{{name}}}", variable.text_at("default") or "")
        urls.append(url)
    return urls
