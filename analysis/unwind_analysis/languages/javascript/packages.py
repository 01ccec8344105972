"""Tell which package an import names."""

import re

_PACKAGE = re.compile(r"(?:npm:|jsr:)?((?:@[^/:]+/)?[^/@:]+)(?:[/@]|$)")
# Node's own modules, as far as they can be imported without `node:`.
_BUILT_IN = re.compile(
    "assert|async_hooks|buffer|child_process|cluster|console|constants|crypto|dgram|diagnostics_channel|dns|"
    "domain|events|fs|http|http2|https|inspector|module|net|os|path|perf_hooks|process|punycode|querystring|"
    "readline|repl|stream|string_decoder|timers|tls|trace_events|tty|url|util|v8|vm|wasi|worker_threads|zlib"
)


def package_name(specifier: str) -> str | None:
    found = _PACKAGE.match(specifier)
    return found[1] if found and not _BUILT_IN.fullmatch(found[1]) else None
