"""Put together what each boot has located, so that a new boot costs only its own routes."""

from itertools import chain
from operator import attrgetter

from unwind_analysis.boot import Boot
from unwind_analysis.boot.units import Units
from unwind_analysis.config import Config
from unwind_analysis.facts import Detection, Routing
from unwind_analysis.locate import Locator
from unwind_analysis.services import Apps, Group, group_apps, name_services


class Routings:
    def __init__(self, units: Units) -> None:
        self._units = units
        self._groups: dict[Boot, list[Group]] = {}
        self._locators: dict[Boot, Locator] = {}
        self._parts: list[Routing] = []
        self._whole = Routing()

    def locate(self, boots: list[Boot], changed: set[str], config: Config) -> Routing:
        """If no changed file has a part in it, the last result itself is returned."""
        if boots != list(self._locators):
            self._follow(boots)
        parts = [locator.locate(changed, config) for locator in self._locators.values()]
        if list(map(id, parts)) != list(map(id, self._parts)):
            self._parts, self._whole = parts, _joined(parts)
        return self._whole

    def _follow(self, boots: list[Boot]) -> None:
        self._groups = {boot: self._groups.get(boot) or group_apps(boot) for boot in boots}
        named = name_services([group for own in self._groups.values() for group in own])
        by_app = {apps.routers[0]: (name, apps) for name, apps in named.items()}
        locators = {}
        for boot, groups in self._groups.items():
            services: dict[str, Apps] = dict(by_app[group.apps[0]] for group in groups)
            known = self._locators.get(boot)
            locators[boot] = (
                known if known and known.services == services else Locator(self._units, boot, services)
            )
        self._locators = locators


def _joined(parts: list[Routing]) -> Routing:
    detections: dict[str, Detection] = {}
    for one in chain(*(part.detections for part in parts)):
        if one.framework not in detections or one.is_active > detections[one.framework].is_active:
            detections[one.framework] = one
    surfaces = chain(*(part.surfaces for part in parts))
    return Routing(
        tuple(sorted(chain(*(part.services for part in parts)), key=attrgetter("name"))),
        tuple(sorted(chain(*(part.routes for part in parts)), key=attrgetter("service"))),
        tuple(sorted(surfaces, key=attrgetter("registration.call", "kind"))),
        tuple(chain(*(part.mount_points for part in parts))),
        tuple(chain(*(part.used_paths for part in parts))),
        tuple(chain(*(part.conflicts for part in parts))),
        tuple(detections.values()),
    )
