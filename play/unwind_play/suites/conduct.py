"""What the Spec says that a route does with rows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, TypeVar

from unwind_play import programs
from unwind_play.conventions.addresses import Address, address_of
from unwind_play.conventions.programs import NoConventionError, program_for
from unwind_play.design.nodes import Design, Route

Part = TypeVar("Part")


@dataclass(frozen=True)
class Conduct:
    """There is a `program` if the Spec determines the handler. `steps` are also those of what it calls."""

    route: Route
    address: Address | None
    program: programs.Program | None
    steps: tuple[dict[str, Any], ...]

    @property
    def is_only_an_address(self) -> bool:
        """Whether it is written by hand, with nothing to say that it does more than its address implies."""
        endpoint, handling = self.route.endpoint, self.route.endpoint.handling
        is_plain = handling is None or (handling.kind == "crud" and not handling.steps)
        says_more = self.route.gap.doc or (endpoint.model_extra or {}).get("rule") or self.route.ids[1:]
        return is_plain and not says_more and not any(one.extractor for one in endpoint.provenance)

    def parts(self, kind: type[Part]) -> list[Part]:
        return parts_in(self.program, kind)


def conducts_of(design: Design) -> list[Conduct]:
    operations = {one["id"]: one for one in design.spec.operations}
    conducts = []
    for route in design.routes:
        address = program = None
        with suppress(NoConventionError):
            # Whose rows they are does not change which table has them.
            address = address_of(replace(route, checks=()), design)
        with suppress(NoConventionError):
            program = program_for(route.gap, design)
        handling = route.endpoint.handling
        own = [{"target": one} for one in route.ids] + [*((handling and handling.steps) or ())]
        conducts.append(Conduct(route, address, program, tuple(_steps_in(own, dict(operations)))))
    return conducts


def parts_in(whole: object, kind: type[Part]) -> list[Part]:
    """Return the statements or expressions of a kind, at any depth of a program."""
    inner: tuple[object, ...] = ()
    if isinstance(whole, tuple):
        inner = whole
    elif is_dataclass(whole) and type(whole).__module__ == programs.__name__:
        inner = tuple(getattr(whole, one.name) for one in fields(whole))
    found = [part for one in inner for part in parts_in(one, kind)]
    return [whole, *found] if isinstance(whole, kind) else found


def unconverted(value: programs.Expression) -> programs.Expression:
    """Return the value that it is, unless that is null."""
    match value:
        case programs.Convert(inner) | programs.Conform(inner) | programs.Binary("coalesce", inner):
            return unconverted(inner)
    return value


def place_of(value: programs.Expression) -> tuple[str, str] | None:
    source = unconverted(value)
    return (source.location, source.property.key) if isinstance(source, programs.Input) else None


def _steps_in(steps: object, unseen: dict[str, dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for step in steps if isinstance(steps, list) else ():
        if isinstance(step, dict):
            yield step
            called = unseen.pop(str(step.get("target")), None)
            for inner in (step.get("steps"), step.get("otherwise"), [called]):
                yield from _steps_in(inner, unseen)
