"""The properties and the libraries of the module that a class is in."""

from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.reflection import Build, Reflective
from unwind_analysis.evaluate.values import text_of
from unwind_analysis.frameworks.spring.properties import Properties


def build_of(session: Session, path: str) -> Build:
    assert isinstance(session.vm.language, Reflective)
    return session.vm.language.build_of(path)


def setting(session: Session, path: str, *keys: str) -> str:
    """Return the first of some properties that is set, or else the empty text."""
    build = build_of(session, path)

    def read() -> str:
        properties = Properties(session.vm, build.needs, [])
        return next(filter(None, (text_of(properties.get(key)) for key in keys)), "")

    return session.memo(("setting", build.folder, keys), read, "")
