"""Write a scenario step by step, and first make the rows that each step needs."""

import re
from dataclasses import dataclass, field
from typing import Any

from unwind_model.scenarios import ANONYMOUS
from unwind_play.parity.patterns import NOTHING
from unwind_play.scenarios.deriving.api import Api, Route
from unwind_play.scenarios.deriving.callers import USER, Callers, roles_for
from unwind_play.scenarios.deriving.inputs import BODY, Filler, Inputs, Slot
from unwind_play.scenarios.deriving.keys import absent_key, key_for, place_of_key, referent_of
from unwind_play.scenarios.deriving.lifecycles import Move, ways_from_start
from unwind_play.scenarios.deriving.samples import NoValueError, Variant, literal
from unwind_play.scenarios.deriving.scrubs import scrub_for
from unwind_play.scenarios.names import is_id, words_of
from unwind_play.scenarios.places import Place, spelled
from unwind_play.scenarios.variables import reference

_MOST_STEPS = 120
_LONGEST_CHAIN = 6

Data = dict[str, Any]


@dataclass
class Row:
    """What one `step` has made."""

    inputs: Inputs
    step: Data


@dataclass
class Draft:
    """`rows` has each creator's latest. One that `makes_up` keys is not meant to succeed."""

    api: Api
    callers: Callers
    moves: list[Move]
    seed: str
    makes_up: bool = False
    steps: list[Data] = field(default_factory=list)
    rows: dict[Route, Row] = field(default_factory=dict)
    covers: list[str] = field(default_factory=list)
    _count: int = 0
    _waiting: list[Route] = field(default_factory=list)
    _own_keys: set[str] = field(default_factory=set)

    def inputs(self, route: Route, *, is_full: bool = False) -> Inputs:
        """It raises NoValueError."""
        if route in self._waiting or len(self._waiting) > _LONGEST_CHAIN or len(self.steps) > _MOST_STEPS:
            raise NoValueError(f"{route.title} needs a row that cannot be made before it")
        if not self.makes_up and (reason := self.callers.why_spared(route)):
            raise NoValueError(reason)
        self._waiting.append(route)
        try:
            variant = Variant(self.seed, self._count, route.method in ("PUT", "PATCH"))
            self._count += 1
            inputs = Filler(self.api, Inputs(route, variant), lambda one: self._supply(route, one), is_full)
            return inputs.fill()
        finally:
            self._waiting.pop()

    def send(self, inputs: Inputs, name: str, status: Any = None, identity: str | None = None) -> Data:
        route = inputs.route
        is_own = any(one in self._own_keys for one in map(str, inputs.parts["path"].values()))
        step = {
            "name": name,
            "as": identity or self._maker_for(route) or self.callers.identity_for(route),
            "when": {"http": inputs.request()},
            "then": {"status": status if status[1:] else status[0]} if status else None,
            "capture": {},
            "scrub": scrub_for(self.api, route, is_own=is_own),
        }
        self.steps.append(step)
        return step

    def succeed(self, inputs: Inputs, name: str = "") -> Data:
        route = inputs.route
        is_relied_on = route in self.api.creators or any(one.route is route for one in self.moves)
        risks = () if is_relied_on else self.api.risks.get(route.endpoint.id, ())
        step = self.send(inputs, name, [*route.successes, *risks])
        if route in self.api.creators or self.api.creator_at(route.shape) is route:
            row = self.rows[route] = Row(inputs, step)
            key = key_for(route, "id")
            # A captured id lets a golden tell the scenario's own rows from others.
            if self.api.place_in(route, key) and not risks:
                self.key_of(row, key)
        return step

    def make(self, creator: Route) -> Row:
        inputs = self.inputs(creator)
        return self.rows.setdefault(creator, Row(inputs, self.succeed(inputs, "set up")))

    def needs(self, route: Route, creator: Route) -> bool:
        """Whether a request to the endpoint refers to a row of the creator."""
        trial = Draft(self.api, self.callers, self.moves, self.seed)
        try:
            trial.inputs(route)
        except NoValueError:
            return False
        return creator in trial.rows

    def prepare(self, route: Route) -> None:
        """Bring a new row into a state that the endpoint starts from."""
        if move := next((one for one in self.moves if one.route is route), None):
            self.rows.pop(move.creator, None)
            ways = ways_from_start(self.moves, move)
            for one in next((way for state, way in ways.items() if move.starts_from(state)), []):
                self.succeed(self.moving(one), "set up")

    def moving(self, move: Move) -> Inputs:
        inputs = self.inputs(move.route)
        return (
            inputs.with_value((BODY, *move.place), literal(move.transition.target)) if move.place else inputs
        )

    def read_back(self, route: Route, *, is_there: bool = True) -> tuple[Route, Data] | None:
        reader = None if route.is_safe else self.api.reader_after(route)
        if reader is None:
            return None
        before = len(self.steps)
        try:
            inputs = self.inputs(reader)
        except NoValueError:
            return None
        finally:
            # A reader that needs rows of its own would not show this write.
            is_other = len(self.steps) > before
        return None if is_other else (reader, self.send(inputs, "read back", is_there and reader.successes))

    def cover(self, route: Route, *, is_success: bool = True) -> None:
        self.covers.append(route.endpoint.id)
        if is_success:
            handling, known = route.endpoint.handling, {one.id for one in self.api.spec.entities}
            used = [one.get("target") for one in route.reach.of_kind("read", "write")]
            used += [handling and handling.entity] if route.reach.steps else route.endpoint.entities
            used += [] if route.reach.steps else [handling and handling.entity]
            self.covers += [*(str(one) for one in used if str(one) in known), *route.reach.operations]

    def key_of(self, row: Row, key: str) -> Any:
        creator = row.inputs.route
        value, place = row.inputs.sent(key), self.api.place_in(creator, key)
        if value is NOTHING or place:
            value = self._captured(row.step, creator, key, place or place_of_key(self.api, creator, key))
        self._own_keys.add(str(value))
        return value

    def finished_steps(self) -> list[Data]:
        return [{key: one for key, one in step.items() if one and one != ANONYMOUS} for step in self.steps]

    def _maker_for(self, route: Route) -> str | None:
        """A read that asks for no role may still be only for whoever made the row."""
        if not (route.is_safe and route.parameters and route.endpoint.auth == "required"):
            return None
        creator = self.api.creator_for_parameter(route, route.parameters[-1])
        maker = self.rows[creator].step["as"] if creator and creator in self.rows else None
        return maker if maker != ANONYMOUS and roles_for(route) == [USER] else None

    def _captured(self, step: Data, route: Route, key: str, place: Place) -> str:
        source = spelled(place)
        if known := next((name for name, one in step["capture"].items() if one == source), None):
            return reference(known)
        noun = re.sub(r"(?<!s)s$", "", re.sub(r"ies$", "y", route.noun))
        words = [re.sub(r"[^a-z]", "", one) for one in (*words_of(noun), *words_of(key))]
        start = "".join(words[:1]) + "".join(one.capitalize() for one in words[1:-1]) or "row"
        taken = {*self.callers.settings.values, *(name for one in self.steps for name in one["capture"])}
        names = (
            f"{start}{n if n > 1 else ''}{''.join(words[-1:]).capitalize()}" for n in range(1, len(taken) + 2)
        )
        name = next(one for one in names if one not in taken)
        step["capture"][name] = source
        return reference(name)

    def _supply(self, route: Route, slot: Slot) -> Any:
        is_path = slot.place[0] == "path"
        if (given := self.callers.value_for(route, slot)) is not NOTHING:
            if is_path and self.callers.is_fresh(route) and "." in given:
                self._own_keys.add(given)
            return given
        try:
            return self._addressed(route, slot) if is_path else self._referred(route, slot)
        except NoValueError:
            if self.makes_up and slot.is_required:
                return absent_key(self.api, route, slot)
            raise

    def _addressed(self, route: Route, slot: Slot) -> Any:
        name = slot.name
        creator = None if slot.shape.choices else self.api.creator_for_parameter(route, name)
        if creator and creator not in self._waiting:
            return self._key(route, creator, key_for(creator, name))
        lister = self.api.at("GET", route.collection_of(name))
        lists = list(self.api.lists_in(lister)) if lister and route.is_safe else []
        if lister and lists and not slot.shape.choices:
            key = key_for(lister, name)
            return self._captured(
                self.succeed(self.inputs(lister), "set up"), lister, key, (*lists[0], 0, key)
            )
        is_stored = is_id(name) or route.endpoint.entities or route.reach.of_kind("read")
        if (is_stored and not slot.shape.choices and route.method != "PUT") or (is_id(name) and route.entity):
            raise NoValueError(f"no endpoint makes a row for {{{name}}}")
        return NOTHING

    def _referred(self, route: Route, slot: Slot) -> Any:
        item = self.api.schemas.shape(slot.shape.keywords.get("items"))
        referent = referent_of(self.api, route, slot, item)
        if referent is None:
            return NOTHING
        creator = self.api.creator_named(referent, route)
        if creator is None:
            raise NoValueError(f"no endpoint makes a row for {slot.title}")
        key = self._key(route, creator, key_for(creator, "id"))
        is_list = slot.shape.type == "array" or (not slot.shape.type and words_of(slot.name)[-1:] == ("ids",))
        return [key] if is_list else key

    def _key(self, route: Route, creator: Route, key: str) -> Any:
        if own := self.callers.own_key(route, creator, key):
            self._own_keys.add(own)
            return own
        return self.key_of(self.rows.get(creator) or self.make(creator), key)
