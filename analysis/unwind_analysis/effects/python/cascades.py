"""What else an ORM writes when it deletes a row."""

from collections.abc import Callable, Iterable, Iterator

from unwind_analysis.shapes.entities import Entity, Relationship
from unwind_analysis.shapes.steps import Step

# Gives the relationships that hold an entity's key, each with the entity at its other end.
Dependants = Callable[[str], Iterable[tuple[Relationship, Entity]]]


def cascade(dependants: Dependants, name: str, row: str | None, *, is_by_row: bool = False) -> list[Step]:
    """Give the writes that come before a row's own. `row` is as the code names it.

    An ORM that goes `is_by_row` loads the rows that depend on it, and writes nothing if there are none.
    """
    seen = {name}

    def before(name: str, row: str | None) -> Iterator[Step]:
        for link, other in dependants(name):
            is_keyed = row and len(link.columns) == 1
            test = f"{other.name}.{link.columns[0]} == key({row})" if is_keyed else None
            steps = list(through(link, other, test))
            if steps and is_by_row:
                steps = [Step("loop", expression=f"{row or name}.{link.name}", steps=steps)]
            yield from steps

    def through(link: Relationship, other: Entity, test: str | None) -> Iterator[Step]:
        if link.kind == "manyToMany":
            yield Step("write", entity=link.through, action="delete")
        elif link.on_delete == "cascade" and other.name not in seen:
            seen.add(other.name)
            yield from before(other.name, None)
            yield Step("write", entity=other.at, action="delete", expression=test)
        elif link.on_delete in ("set null", "set default"):
            values = dict.fromkeys(link.columns, "null" if link.on_delete == "set null" else "default()")
            yield Step("write", entity=other.at, action="update", expression=test, values=values)

    return list({(one.entity or one.expression, one.action): one for one in before(name, row)}.values())
