"""GORM's default naming strategy."""

import re
from typing import NamedTuple

from unwind_analysis.frameworks.rails.inflections import Inflections

# The first that matches is taken, so `HTTPS` is `HTTP` and an `S`.
_INITIALISMS = re.compile(
    "API|ASCII|CPU|CSS|DNS|EOF|GUID|HTML|HTTP|ID|IP|JSON|LHS|QPS|RAM|RHS|RPC|SLA|SMTP|SSH|TLS|TTL|UID|UI|UUID"
    "|URI|URL|UTF8|VM|XML|XSRF|XSS"
)
_WORD_START = re.compile(r"(?<=[^A-Z_])(?=[A-Z](?!_))|(?<=[A-Z])(?=[A-Z][^A-Z\d_])|(?<=_)(?=[A-Z]$)")
# GORM's inflections are a port of those of Rails.
WORDS = Inflections()


class Naming(NamedTuple):
    prefix: str = ""
    is_singular: bool = False

    def table(self, name: str) -> str:
        word = snake(name)
        return self.prefix + (word if self.is_singular or word[-1:].isdigit() else WORDS.pluralize(word))

    def join_table(self, written: str) -> str:
        return self.prefix + written if written.islower() else self.table(written)


def snake(name: str) -> str:
    return _WORD_START.sub("_", _INITIALISMS.sub(lambda match: match[0].capitalize(), name)).lower()
