"""Say which parts of an answer depend on what others have stored."""

from unwind_play.scenarios.deriving.api import Api, Route
from unwind_play.scenarios.deriving.reach import part_of
from unwind_play.scenarios.places import Place, spelled

# What a page of an unknown schema may have beside its items.
_TOTALS = ("count", "total", "totalCount", "total_count", "meta", "pagination")
_LINKS = ("next", "previous", "links")


def scrub_for(api: Api, route: Route, *, is_own: bool, is_page: bool = False) -> dict[str, list[str]]:
    """An answer that `is_own` is about a row that the scenario made."""
    reads, creator = route.reach.of_kind("read"), api.creator_at(route.shape)
    if route.method != "GET" or not (reads or route.endpoint.entities or creator):
        return {}
    lists = [spelled(one) for one in api.lists_in(route)]
    keys = [one for one in (route.entity.fields if route.entity else ()) if one.primary]
    is_sorted = any(part_of(one, "query").get("order") for one in reads)
    # With no order asked for, a database may go by a random key.
    is_random = not is_sorted and any(one.type not in ("integer", "bigint") for one in keys)
    unordered = {"unordered": lists} if lists and is_random else {}
    if is_own:
        return {"shapes": lists} if is_page and unordered else unordered
    answer = api.schemas.shape(route.answer)
    is_many = any(part_of(one, "query").get("gives") not in (None, "one") for one in reads)
    is_list = answer.type == "array" or is_many or (creator and not route.shape.endswith("}"))
    if not is_list and (route.parameters or route.endpoint.auth == "required"):
        return unordered
    if is_page or not is_list or (answer.properties and not lists and not creator):
        return {"shapes": ["$"]}
    if answer.type == "array":
        return {"shared": lists} | unordered
    if not lists:
        totals = [f"$.{one}" for one in _TOTALS]
        return {"shared": ["$", "$.*"], "shapes": totals, "ignore": [f"$.{one}" for one in _LINKS]}
    holders: set[Place] = {one[:1] for one in api.lists_in(route)}
    beside = {
        key: api.schemas.shape(one).type for key, one in answer.properties.items() if (key,) not in holders
    }
    scrub = {
        "shared": lists,
        "shapes": [spelled((key,)) for key, kind in beside.items() if kind not in (None, "string")],
        "ignore": [spelled((key,)) for key, kind in beside.items() if kind in (None, "string")],
    }
    return {kind: places for kind, places in scrub.items() if places} | unordered
