"""Tools for named schemas and entities."""

from pydantic import Field

from unwind_analysis.shapes.schemas import EVIDENCE
from unwind_model.spec import SCHEMA_PREFIX, Entity, JsonSchema
from unwind_server.mcp.finding import find_entity, require_among, unknown
from unwind_server.mcp.live import State
from unwind_server.mcp.paging import Json
from unwind_server.mcp.question import Listing, Question, data_of, has_words, present


class ListSchemas(Question):
    """List the named schemas that requests and responses use."""

    lists = "schemas"

    query: str | None = Field(None, description="Words of the name.")

    def listing(self, state: State) -> Listing:
        names = [name for name in state.schemas if has_words(name, self.query)]
        return Listing(names, lambda name: _schema_summary(name, state.schemas[name]))


class GetSchema(Question):
    """Get a named schema as JSON Schema, with its properties as a list. `x-unwind` has each one's confidence
    and source line."""

    lists = "properties"

    name: str = Field(description="Its name, or a $ref.")

    def listing(self, state: State) -> Listing:
        name = self.name.removeprefix(SCHEMA_PREFIX)
        if name not in state.schemas:
            raise unknown("schema", name, state.schemas)
        schema = dict(state.schemas[name])
        properties = [{"name": key, "schema": one} for key, one in schema.pop("properties", {}).items()]
        return Listing(properties, heading={"name": name, "schema": schema})


class ListEntities(Question):
    """List the stored entities (tables and models) with their components and source lines."""

    lists = "entities"

    query: str | None = Field(None, description="Words of the name or the table.")
    component: str | None = None

    def listing(self, state: State) -> Listing:
        require_among("component", self.component, (one.component or "" for one in state.entities))
        chosen = [
            one
            for one in state.entities
            if has_words(f"{one.name} {one.table or ''}", self.query)
            and self.component in (None, one.component)
        ]
        return Listing(chosen, _entity_summary)


class GetEntity(Question):
    """Get an entity's fields, keys, relationships and lifecycles. get_impact says who reads and writes it."""

    lists = "fields"

    entity: str = Field(description="Its name, table or id.")

    def listing(self, state: State) -> Listing:
        described = data_of(state.entities[find_entity(state, self.entity)])
        return Listing(described.pop("fields", []), heading=described)


def _schema_summary(name: str, schema: JsonSchema) -> Json:
    mark = schema.get(EVIDENCE, {})
    return present(
        {
            "name": name,
            "type": schema.get("type"),
            "properties": len(schema.get("properties", ())) or None,
            "confidence": mark.get("confidence"),
            "source": f"{mark['file']}:{mark['line']}" if "file" in mark else None,
        }
    )


def _entity_summary(entity: Entity) -> Json:
    place = entity.provenance[0] if entity.provenance else None
    named = entity.model_dump(include={"id", "name", "table", "component", "confidence"})
    return present({**named, "fields": len(entity.fields), "source": place and f"{place.file}:{place.line}"})
