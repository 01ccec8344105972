"""Tell Hono's applications from its routers, which are of the same class.

Of the instances that nothing mounts, each package's applications are those with the best evidence. The others
are routers that were never mounted.
"""

from collections import defaultdict

from unwind_analysis.evaluate.values import Lazy
from unwind_analysis.frameworks.node_routers import ROUTER_NAME
from unwind_analysis.routing.recorder import Recorder, router_of
from unwind_analysis.routing.records import Mount, Router


class Roots:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        # Those that were handed to a server, or whose `fetch` was.
        self.served: set[Router | None] = set()

    def choose_applications(self) -> None:
        routers, vm = self._recorder.routers, self._recorder.vm
        mounted = {child for router in routers if not router.is_dead for child in _children(router)}
        by_package: defaultdict[str, list[Router]] = defaultdict(list)
        for router in routers:
            if router.framework == "hono" and router.is_app:
                router.is_app = router not in mounted
                router.listens = router.is_app and router in self.served
                if router.is_app and router.records:
                    by_package[vm.language.package_of(router.at.path)[1]].append(router)
        for roots in by_package.values():
            exposed = self.served | self._exposed() if len(roots) > 1 else set()
            ranks = {one: (one in exposed, not one.is_dead) for one in roots}
            if not any(is_exposed for is_exposed, _ in ranks.values()):
                ranks = {one: (not one.is_dead, bool(_children(one))) for one in roots}
            for router in roots:
                router.is_app = ranks[router] == max(ranks.values()) or self._serves_its_class(router)
                if not router.is_app and router.is_dead:
                    # Such a factory serves tests, and what they would mount hides no router.
                    router.records = [one for one in router.records if not isinstance(one, Mount)]

    def _serves_its_class(self, router: Router) -> bool:
        """A Durable Object keeps an application in a field, and passes its requests on to it."""
        mentioning = self._recorder.vm.sources.mentioning
        return any(router.at.path in mentioning(f"this.{name}.fetch") for name in ("app", "router", "hono"))

    def _exposed(self) -> set[Router | None]:
        """Return what entry points export, or pass requests on to with `app.fetch(…)`."""
        vm, found = self._recorder.vm, set()
        workers = b" ".join(vm.sources.data(path) or b"" for path in vm.sources.named("wrangler"))
        entries = vm.language.entry_points()
        for path, module in list(vm.modules.items()):
            is_entry = path in entries or "/".join(path.split("/")[-2:]).encode() in workers
            if module.scope is None or not is_entry:
                continue
            found.add(router_of(vm.member(module, "default")))
            for name, held in list(module.scope.slots.items()):
                is_likely = ROUTER_NAME.search(str(name)) if isinstance(held, Lazy) else router_of(held)
                if is_likely and path in vm.sources.mentioning(f"{name}.fetch"):
                    found.add(router_of(vm.read(module.scope, name) or held))
        return found


def _children(router: Router) -> list[Router]:
    return [record.child for record in router.records if isinstance(record, Mount) and record.child]
