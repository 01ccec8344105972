"""How the names in the code become the database's."""

import re
from typing import NamedTuple

from unwind_analysis.detail.session import Session
from unwind_analysis.frameworks.spring.applications import boot_version_of
from unwind_analysis.typings.java.settings import build_of, setting

_STRATEGY_KEYS = (
    "spring.jpa.hibernate.naming.physical-strategy",
    "spring.jpa.properties.hibernate.physical_naming_strategy",
)
# Spring Boot puts an underscore before a capital between small letters. Since version 3, digits count too.
_BOUNDARY = re.compile(r"(?<=[a-z\d])(?=[A-Z][a-z\d])")
_OLD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")


class Naming(NamedTuple):
    """Without a `boundary` between words, names stay as they are written."""

    is_boot: bool
    boundary: re.Pattern[str] | None

    def __call__(self, written: str) -> str:
        name = written.strip('`"[]')
        return self.boundary.sub("_", name.replace(".", "_")).lower() if self.boundary else name


def naming_of(session: Session, path: str) -> Naming:
    build = build_of(session, path)
    # A module of entities alone names no starter, though a Boot application uses it.
    is_boot = (
        not build.libraries
        or any("boot" in name for name in build.libraries)
        or bool(session.memory.mentioning("SpringBootApplication"))
    )
    if not is_boot or "Standard" in setting(session, path, *_STRATEGY_KEYS):
        return Naming(is_boot, None)
    return Naming(is_boot, _OLD_BOUNDARY if boot_version_of(build) in (1, 2) else _BOUNDARY)
