"""Split a workspace into services: one for each application that stands on its own."""

import posixpath
from collections import defaultdict
from typing import NamedTuple

from unwind_analysis.boot import Boot
from unwind_analysis.routing.records import Router

_PLAIN_NAMES = ("main", "app", "index", "server", "__init__", "application")


class Apps(NamedTuple):
    root: str
    routers: list[Router]
    reason: str


class Group(NamedTuple):
    """The applications of a service that has no name yet, with the methods and paths that they serve."""

    package: str
    root: str
    apps: list[Router]
    routes: set[tuple[str, str]]


def group_apps(boot: Boot) -> list[Group]:
    """Applications that one line makes are one service, if they serve mostly the same."""
    groups: list[Group] = []
    served = defaultdict(set)
    for route in boot.linked.routes:
        served[route.trail.routers[0]].add((route.method, route.template))
    in_use = served.keys() | {loose.app for loose in boot.linked.loose}
    for app in (app for app in boot.linked.apps if app in in_use):
        for _, _, apps, routes in groups:
            if apps[0].at == app.at and 2 * len(routes & served[app]) >= min(len(routes), len(served[app])):
                apps.append(app)
                routes |= served[app]
                break
        else:
            groups.append(Group(*boot.packages[app.at.path], [app], set(served[app])))
    return groups


def name_services(groups: list[Group]) -> dict[str, Apps]:
    """The largest service of a package gets the package's name."""
    named: dict[str, Apps] = {}
    for package, root, apps, _ in sorted(groups, key=lambda group: (-len(group.routes), group.apps[0].at)):
        own = f"{package}-{_distinguishing_name(apps[0].at.path)}"
        choices = (package, own, *(f"{own}-{number}" for number in range(2, len(groups) + 2)))
        name = next(name for name in choices if name not in named)
        made = (
            "an application"
            if len(apps) == 1
            else f"{len(apps)} applications from one line, with mostly the same routes,"
        )
        source = (
            "the package"
            if name == package
            else f"its file, since a larger one has the name {package}, of the package"
        )
        named[name] = Apps(root, apps, f"it is {made} that no other mounts, named after {source} in {root}")
    return named


def _distinguishing_name(path: str) -> str:
    folder, stem = posixpath.split(posixpath.splitext(path)[0])
    return ((stem in _PLAIN_NAMES and posixpath.basename(folder)) or stem).strip("_")
