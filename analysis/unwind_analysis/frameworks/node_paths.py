"""The path syntaxes of Hono and of Fastify."""

import re

from unwind_analysis.evaluate.values import GAP
from unwind_analysis.frameworks.express_paths import closing_parenthesis
from unwind_analysis.routing.records import Variant

# A slash within a parameter's pattern does not end its segment.
_HONO_SEGMENT = re.compile(r"/((?:[^/{]|\{(?:[^{}]|\{[^{}]*\})*\}|\{)*)")
_HONO_PARAMETER = re.compile(r":([^{}?]+)(?:\{(.+)\})?(\?)?")
_SPANS_SLASHES = re.compile(r"(?<!\\)\.[*+]")
_FASTIFY_TOKEN = re.compile(rf"::|:([^(\-./?:{GAP}]+)|\*|[^:*]+|:")
_LITERAL_BRACES = "it has braces, which are no parameter here"


def hono_paths(path: str) -> list[Variant]:
    """Hono puts a slash between a base and a path, and adds nothing to a base for the path `/`."""
    is_open = path.startswith(GAP)
    found: list[Variant] = []
    template, patterns = "", list[tuple[str, str]]()
    for segment in _HONO_SEGMENT.findall(f"/{path.removeprefix('/')}") if path not in ("", "/") else ():
        if parameter := GAP not in segment and _HONO_PARAMETER.fullmatch(segment):
            name, pattern, is_optional = parameter.groups()
            found += [Variant(template, tuple(patterns))] if is_optional else []
            template += f"/{{{'*' if _SPANS_SLASHES.search(pattern or '') else ''}{name}}}"
            patterns += [(name, pattern)] if pattern and pattern not in (".*", ".+") else []
        elif "{" in segment:
            raise ValueError(_LITERAL_BRACES)
        else:
            template += "/" + re.sub(r"\*+$", "{*wildcard}", segment)
    # A star that is not at the end stands for one segment.
    template = template.replace("{*wildcard}/", "{wildcard}/")
    return [*found, Variant(template[is_open:], tuple(patterns))]


def fastify_paths(path: str) -> list[Variant]:
    """Under a prefix, the path `/` is served both with and without its slash."""
    found: list[Variant] = []
    template, patterns, position = "/" if path == "*" else "", list[tuple[str, str]](), 0
    while path != "/" and (token := _FASTIFY_TOKEN.match(path, position)):
        position = token.end()
        if name := token[1]:
            before = Variant(template.removesuffix("/"), tuple(patterns))
            template += f"{{{name}}}"
            if path.startswith("(", position):
                end = closing_parenthesis(path, position)
                patterns.append((name, path[position + 1 : end].removeprefix("^").removesuffix("$")))
                position = end + 1
            if path.startswith("?", position):
                found.append(before)
                position += 1
        elif "{" in token[0]:
            raise ValueError(_LITERAL_BRACES)
        else:
            template += {"::": ":", "*": "{*wildcard}"}.get(token[0], token[0])
    return [*found, Variant(template, tuple(patterns))]


def fastify_prefixes(prefix: str) -> list[Variant]:
    return fastify_paths(prefix if prefix.startswith(("/", GAP)) or not prefix else f"/{prefix}")
