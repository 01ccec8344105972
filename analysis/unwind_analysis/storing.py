"""Put contracts and entities into the form that the Spec stores."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from unwind_analysis import ir
from unwind_analysis.catalog import Catalog
from unwind_analysis.domain.components import find_components
from unwind_analysis.shapes import contract as shapes
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Check, Column, Entity
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import EVIDENCE, Definition, Schema
from unwind_model import spec
from unwind_model.ids import entity_id


class Storer:
    """Schemas get their names together, so that two with one name can be told apart.

    `remark` is given each schema with its stored mark, and may return another mark.
    """

    def __init__(
        self,
        catalog: Catalog,
        used: Iterable[Schema] = (),
        remark: Callable[[Schema, dict[str, Any]], dict[str, Any]] = lambda _, mark: mark,
    ) -> None:
        self._catalog = catalog
        self._remark = remark
        self._lines: dict[tuple[ir.Site | None, str | None], dict[str, Any]] = {}
        self._names = _name_definitions([one["$ref"] for one in schemas.walk(used) if "$ref" in one])

    def named_schemas(self) -> dict[str, spec.JsonSchema]:
        first = {name: definition for definition, name in reversed(self._names.items())}
        return {name: self.schema(first[name].schema) for name in sorted(first)}

    def schema(self, schema: Any, field: str | None = None) -> Any:
        if not isinstance(schema, dict):
            return schema
        stored = {}
        for key, value in schema.items():
            if key == "$ref":
                value = f"#/schemas/{self._names[value]}"
            elif key in schemas.HOLD_ONE:
                value = self.schema(value)
            elif key in schemas.HOLD_LIST:
                value = list(map(self.schema, value))
            elif key in schemas.HOLD_MAP:
                value = {name: self.schema(one, name) for name, one in value.items()}
            stored[key] = value
        if notes := [key for key in schemas.NOTES if key in stored]:
            stored[schemas.FROM_CODE] = notes
        if evidence := stored.pop(EVIDENCE, None):
            mark = {"confidence": evidence.confidence, "evidence": evidence.kind}
            mark |= {"extractor": evidence.extractor, **self._place(evidence.at, field)}
            stored[EVIDENCE] = self._remark(schema, mark)
        return stored

    def endpoint_fields(self, contract: shapes.Contract) -> dict[str, Any]:
        body = contract.body
        return {
            "parameters": [
                spec.Parameter.model_validate(
                    {"name": name, "in": location, "required": is_required, "schema": self.schema(schema)}
                    | self._belief(evidence, name=name)
                )
                for name, location, schema, is_required, evidence in contract.parameters
            ],
            "request": body and self.schema(body.schema),
            "request_details": body
            and spec.Payload(
                media_type=body.media_type, required=body.is_required, **self._belief(body.evidence)
            ),
            "responses": {one.status: self.schema(one.schema) for one in contract.responses},
            "response_details": {
                one.status: spec.Payload(media_type=one.media_type, **self._belief(one.evidence, one.sites))
                for one in contract.responses
            },
            "auth": contract.auth,
            "guards": list(map(self._guard, contract.guards)),
            "rate_limits": [
                spec.RateLimit(name=name, requests=requests, seconds=seconds, **self._belief(evidence))
                for name, requests, seconds, evidence in contract.rate_limits
            ],
            "conflicts": [
                spec.Conflict(
                    subject=subject,
                    kept=spec.Claim(claim=kept[0], **self._belief(kept[1], name=subject.rpartition(".")[2])),
                    dropped=spec.Claim(
                        claim=dropped[0], **self._belief(dropped[1], name=subject.rpartition(".")[2])
                    ),
                )
                for subject, kept, dropped in contract.conflicts
            ],
            "partial": list(contract.partial),
            "entities": self._ids_of_entities(contract.touched),
        }

    def _ids_of_entities(self, sites: Iterable[ir.Site]) -> list[str]:
        positions = sorted({position for site in sites for position in self._positions.get(site, ())})
        return [id_of(self._catalog.entities[position]) for position in positions]

    @cached_property
    def _positions(self) -> dict[ir.Site, list[int]]:
        positions = defaultdict(list)
        for position, entity in enumerate(self._catalog.entities):
            positions[entity.at].append(position)
        return positions

    def domain(self) -> tuple[list[spec.Entity], list[spec.Component]]:
        entities = self._catalog.entities
        components = find_components(entities, self._catalog.analysis.root.name)
        homes = {id(entity): one.name for one in components for entity in one.entities}
        return [self._entity(one, homes[id(one)]) for one in entities], [
            spec.Component(name=name, basis=basis, entities=list(map(id_of, own)))
            for name, basis, own in components
        ]

    def _entity(self, entity: Entity, component: str) -> spec.Entity:
        def provenance(at: ir.Site) -> list[spec.Provenance]:
            return [spec.Provenance(extractor=entity.evidence.extractor, **self._place(at))]

        return spec.Entity(
            id=id_of(entity),
            name=entity.name,
            table=entity.table,
            component=component,
            join_table=entity.is_join_table,
            fields=[self._field(one, entity.evidence._replace(at=one.at)) for one in entity.columns],
            uniques=list(map(list, entity.uniques)),
            checks=[self._check(one, entity) for one in entity.checks] or None,
            relationships=[
                spec.Relationship(
                    name=one.name,
                    kind=one.kind,
                    target=one.target,
                    columns=list(one.columns),
                    through=one.through,
                    on_delete=one.on_delete,
                    on_update=one.on_update,
                    provenance=provenance(one.at),
                )
                for one in entity.relationships
            ],
            lifecycles=[
                spec.Lifecycle(
                    field=field,
                    states=list(states),
                    initial=initial,
                    transitions=[
                        spec.Transition(
                            sources=list(sources), target=target, action=action, provenance=provenance(at)
                        )
                        for sources, target, action, at in transitions
                    ],
                )
                for field, states, initial, transitions in entity.lifecycles
            ],
            **self._belief(entity.evidence._replace(at=entity.at)),
        )

    def _check(self, check: Check, entity: Entity) -> dict[str, Any]:
        rule = check.rule
        if check.sql and not rule:
            # Importing sqlglot takes longer than scanning a small project.
            from unwind_analysis.domain.check_rules import rule_of

            rule = rule_of(check.sql, entity.columns)
        extractor = "sql" if check.at.body == ir.BY_OFFSET else entity.evidence.extractor
        belief = spec.Fact(**self._belief(Evidence("orm", extractor, check.at)))
        stated = {"rule": rule, "name": check.name, "sql": check.sql}
        return {key: text for key, text in stated.items() if text} | belief.model_dump(exclude_none=True)

    def _field(self, column: Column, evidence: Evidence) -> spec.EntityField:
        default = column.default
        return spec.EntityField(
            name=column.name,
            column=column.column,
            type=spelled_type(column),
            key_type=column.type if column.references else None,
            nullable=column.is_nullable,
            primary=column.is_primary,
            unique=column.is_unique,
            default=default.value if default and not default.is_computed else None,
            default_expression=str(default.value) if default and default.is_computed else None,
            generated=column.generator or ("none" if column.is_primary and column.column else None),
            max_length=column.max_length,
            values=list(column.states) or None,
            **self._belief(evidence, name=column.name),
        )

    def _guard(self, guard: shapes.Guard) -> spec.Guard:
        return spec.Guard(
            name=guard.name,
            auth=guard.level,
            schemes=[
                spec.Scheme.model_validate({"type": kind, "in": location, "name": name, "url": url})
                for kind, location, name, url in guard.schemes
            ],
            scopes=list(guard.scopes),
            roles=list(guard.roles),
            conditional=guard.is_conditional,
            **self._belief(guard.evidence),
        )

    def _belief(
        self, evidence: Evidence, more: tuple[ir.Site, ...] = (), name: str | None = None
    ) -> dict[str, Any]:
        places = {
            tuple(place.values()): place for at in (*more, evidence.at) if (place := self._place(at, name))
        }
        return {
            "confidence": evidence.confidence,
            "evidence": evidence.kind,
            "provenance": [spec.Provenance(extractor=evidence.extractor, **one) for one in places.values()],
        }

    def _place(self, at: ir.Site | None, name: str | None = None) -> dict[str, Any]:
        if (at, name) not in self._lines:
            span = self._catalog.details.span(at, name)
            self._lines[at, name] = (
                {"file": span.path, "line": self._catalog.analysis.line(span)} if span else {}
            )
        return self._lines[at, name]


def id_of(entity: Entity) -> str:
    return entity_id(entity.at.path, entity.name, entity.table)


def spelled_type(column: Column) -> str:
    return (f"ref({column.references})" if column.references else column.type) + "[]" * column.is_list


def _name_definitions(definitions: list[Definition]) -> dict[Definition, str]:
    """Those of one name share it if they are alike. Others add their file's name or `Input`."""
    by_name: defaultdict[str, list[Definition]] = defaultdict(list)
    for definition in sorted(dict.fromkeys(definitions), key=lambda one: (one.at, one.is_input)):
        by_name[definition.name].append(definition)
    names: dict[Definition, str] = {}
    taken = set(by_name)
    for name, namesakes in sorted(by_name.items()):
        for position, definition in enumerate(namesakes):
            twin = next((one for one in namesakes[:position] if _is_alike(one, definition, set())), None)
            if twin or not position:
                names[definition] = names[twin] if twin else name
                continue
            stem = posixpath.basename(definition.at.path).partition(".")[0]
            start = (
                f"{stem}.{name}"
                if definition.at.path != namesakes[0].at.path and stem.isascii() and stem.isidentifier()
                else name
            )
            is_other_side = any(one.at == definition.at and not one.is_input for one in namesakes)
            start += "Input" * (definition.is_input and is_other_side)
            choices = (start, *(f"{start}{n}" for n in range(2, len(namesakes) + len(taken) + 2)))
            names[definition] = next(choice for choice in choices if choice not in taken)
            taken.add(names[definition])
    return names


def _is_alike(first: Any, second: Any, assumed: set[tuple[Definition, Definition]]) -> bool:
    if isinstance(first, Definition) and isinstance(second, Definition):
        if first is second or (first, second) in assumed:
            return True
        assumed.add((first, second))
        return (first.name, first.at) == (second.name, second.at) and _is_alike(
            first.schema, second.schema, assumed
        )
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(_is_alike(first[k], second[k], assumed) for k in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(
            _is_alike(a, b, assumed) for a, b in zip(first, second, strict=True)
        )
    return bool(first == second)
