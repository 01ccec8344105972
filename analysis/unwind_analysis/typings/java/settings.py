"""The properties, the libraries and the class path of the module that a class is in."""

import re

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.reflection import Build, Reflective, classes_in
from unwind_analysis.evaluate.values import Class, text_of
from unwind_analysis.frameworks.spring.properties import Properties


def build_of(session: Session, path: str) -> Build:
    assert isinstance(session.vm.language, Reflective)
    return session.vm.language.build_of(path)


def application_of(exchange: Exchange) -> Build:
    return build_of(exchange.session, exchange.linked.trail.routers[0].at.path)


def classes_matching(session: Session, app: Build, pattern: re.Pattern[bytes]) -> list[Class]:
    """Return the classes of the matching files that are on an application's class path."""
    paths = (one for one in session.memory.matching(pattern) if build_of(session, one).folder in app.needs)
    return [cls for path in paths for cls in classes_in(session.vm, path)]


def setting(session: Session, path: str, *keys: str) -> str:
    """Return the first of some properties that is set, or else the empty text."""
    build = build_of(session, path)

    def read() -> str:
        properties = Properties(session.vm, build.needs, [])
        return next(filter(None, (text_of(properties.get(key)) for key in keys)), "")

    return session.memo(("setting", build.folder, keys), read, "")
