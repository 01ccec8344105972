"""Find the file that a person would open to work on an endpoint."""

import re
from collections import defaultdict
from collections.abc import Iterable

from unwind_model.ids import file_of
from unwind_model.spec import Endpoint

_NO_RESOURCE = re.compile(r"|api|v\d+|\{.*")


def homes_of(endpoints: Iterable[Endpoint]) -> dict[str, str]:
    """Going outwards from its handler to its routers, it is the first file that is not shared code.

    A base class or a helper that registers routes is shared: there is more than one way out of it.
    """
    chains = {one.id: (one.path, _chain(one)) for one in endpoints}
    ways_out = defaultdict(set)
    for _, chain in chains.values():
        for at, file in enumerate(chain[:-1]):
            ways_out[file].add(chain[at + 1])
    homes = {}
    for identity, (path, chain) in chains.items():
        own = [one for one in chain if len(ways_out[one]) < 2] or chain
        resource = next((one for one in path.split("/") if not _NO_RESOURCE.fullmatch(one)), None)
        named = (one for one in chain if resource in one.split("/")[:-1])
        homes[identity] = next(named, own[0] if own else "")
    return homes


def _chain(endpoint: Endpoint) -> list[str]:
    mounts = (one.file for one in endpoint.provenance if one.role == "mount")
    handler = endpoint.handler.file if endpoint.handler else None
    return [one for one in dict.fromkeys([handler, file_of(endpoint.id), *mounts]) if one]
