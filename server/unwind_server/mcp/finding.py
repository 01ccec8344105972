"""Find what an agent names, or say what it could have meant."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import PurePosixPath

from unwind_analysis.facts import Route
from unwind_analysis.narration.choosing import ChoiceError, choose_start
from unwind_analysis.search import parse_request
from unwind_analysis.shapes.steps import Function
from unwind_server.mcp.live import QuestionError, State

_MOST_NAMED = 12
_MOST_QUOTED = 200


def find_start(state: State, name: str, service: str | None) -> Route | Function:
    require_service(state, service)
    if name.startswith("endpoint:"):
        require_among("endpoint", name, state.routes)
        return state.routes[name][0]
    try:
        return choose_start(state.catalog, name, service)
    except ChoiceError as error:
        raise QuestionError(str(error)) from error


def find_endpoint(state: State, name: str, service: str | None) -> str:
    """Return its id."""
    is_request = name.startswith("endpoint:") or parse_request(name)
    route = find_start(state, name, service) if is_request else None
    if not isinstance(route, Route):
        raise unknown("endpoint", name, (one.title for one in state.analysis.routing.routes))
    return state.ids[id(route)]


def find_entity(state: State, name: str) -> int:
    """Return its position among the state's entities, which is the same among the catalog's."""
    entities = list(enumerate(state.entities))
    found = [n for n, one in entities if name in (one.id, one.name, one.table)]
    found = found or [n for n, one in entities if name.lower() in (one.name.lower(), one.table)]
    if not found:
        raise unknown("entity", name, (one.name for one in state.entities))
    require_one(name, [state.entities[n].id for n in found])
    return found[0]


def find_path(state: State, name: str) -> str:
    """Return a file or a folder as the model spells it."""
    folders = (one.as_posix() for path in state.analysis.texts for one in PurePosixPath(path).parents)
    require_among("file or folder", path := state.relative(name), (".", *state.analysis.texts, *folders))
    return path


def require_service(state: State, name: str | None) -> None:
    require_among("service", name, (one.name for one in state.analysis.routing.services))


def require_among(noun: str, name: str | None, known: Iterable[str]) -> None:
    """A filter that names nothing is a mistake, not an empty result."""
    if name is not None and name not in (names := list(known)):
        raise unknown(noun, name, names)


def require_one(name: str, ids: Sequence[str]) -> None:
    if len(distinct := list(dict.fromkeys(ids))) > 1:
        listed = "; ".join(distinct[:_MOST_NAMED])
        raise QuestionError(f"{name!r} names {len(distinct)} things. Give an id, such as: {listed}")


def unknown(noun: str, name: str, known: Iterable[str]) -> QuestionError:
    name = name[:_MOST_QUOTED]
    nearest = get_close_matches(name, list(dict.fromkeys(known)), cutoff=0)
    advice = f"The nearest: {'; '.join(nearest)}" if nearest else "None was found in the project."
    return QuestionError(f"There is no {noun} {name!r}. {advice}")
