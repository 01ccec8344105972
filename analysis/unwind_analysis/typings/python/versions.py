"""Which version of a library a project uses, where that changes what its code means."""

import posixpath
import re

from unwind_analysis.detail.session import Session
from unwind_analysis.languages import filesystem

# The surest first.
_MANIFESTS = ("uv.lock", "poetry.lock", "pdm.lock", "requirements", "pyproject.toml", "Pipfile", "setup.")
# What follows a package's name in a requirement, or in a table of Poetry or Pipenv.
_RANGE = r"""(?:\[[^\]\n]*\])? *(?:= *(?:\{.*?version *= *)?")?([\d<>=~^][^"'\n;]*)"""
_NUMBER = r"(\d+)(?:\.(\d+))?"

Version = tuple[int, int]


def is_older(session: Session, path: str, package: str, version: Version) -> bool | None:
    """Say whether the manifests above a file hold a package below a version, or None if none says."""

    def decide() -> bool | None:
        memory = session.memory
        for folder in filesystem.ancestors(path):
            for start in _MANIFESTS:
                for manifest in memory.named(start):
                    if posixpath.dirname(manifest).removesuffix("requirements").rstrip("/") == folder:
                        text = (memory.text(manifest) or b"").decode(errors="replace")
                        if (told := _is_older(text, package, version)) is not None:
                            return told
        return None

    return session.memo(("is older", posixpath.dirname(path), package, version), decide, None)


def _is_older(text: str, package: str, version: Version) -> bool | None:
    locked = re.search(rf'name = "{package}"\nversion = "([^"\n]*)', text)
    wanted = rf"""(?:^|["'])[ \t]*{package}{_RANGE}"""
    found = locked or re.search(wanted, text, re.IGNORECASE | re.MULTILINE)
    for operator, major, minor in re.findall(rf"(?:^|,) *([<>=~^]*) *{_NUMBER}", found[1] if found else ""):
        named = int(major), int(minor or 0)
        if operator.startswith("<"):
            if named <= version:
                return True
        elif not operator.startswith(">") or named >= version:
            return named < version
    return None
