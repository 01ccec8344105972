"""Describe an endpoint, or a part of one, as a document of its dialect would."""

from unwind_analysis.drift.statuses import description_of
from unwind_analysis.drift.writing import Json, Writer
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import FORM, JSON, MULTIPART, Body, Parameter, Response


def parameter_entry(writer: Writer, parameter: Parameter, location: str | None = None) -> Json:
    head = {"name": parameter.name, "in": location or parameter.location}
    return {
        **head,
        **({"required": True} if parameter.is_required else {}),
        **writer.parameter(parameter.schema),
    }


def can_describe(writer_dialect: str, parameter: Parameter) -> bool:
    return parameter.location != "cookie" or writer_dialect != "2.0"


def add_parameter(operation: Json, entry: Json) -> None:
    if not isinstance(operation.get("parameters"), list):
        insert_before_responses(operation, "parameters", [])
    if entry not in operation["parameters"]:
        operation["parameters"].append(entry)


def add_body(operation: Json, writer: Writer, body: Body) -> None:
    required = {"required": True} if body.is_required else {}
    if writer.dialect != "2.0":
        content = {body.media_type: {"schema": writer.schema(body.schema)}}
        insert_before_responses(operation, "requestBody", {**required, "content": content})
    elif body.media_type in (FORM, MULTIPART):
        for field in form_fields(body):
            add_parameter(operation, parameter_entry(writer, field, "formData"))
        insert_before_responses(operation, "consumes", [body.media_type])
    else:
        add_parameter(
            operation, {"name": "body", "in": "body", **required, "schema": writer.schema(body.schema)}
        )


def form_fields(body: Body) -> list[Parameter]:
    """Swagger 2.0 lists a form's fields among the parameters."""
    return [
        Parameter(name, "query", schema, is_required, schema.get(schemas.EVIDENCE, body.evidence))
        for name, schema, is_required in schemas.properties_of(body.schema).values()
    ]


def response_entry(writer: Writer, response: Response) -> Json:
    entry: Json = {"description": description_of(response.status)}
    if schemas.is_unknown(response.schema):
        return entry
    held = {"schema": writer.schema(response.schema)}
    return entry | (held if writer.dialect == "2.0" else {"content": {response.media_type or JSON: held}})


def insert_before_responses(operation: Json, key: str, value: object) -> None:
    operation[key] = value
    if "responses" in operation:
        for later in list(operation)[list(operation).index("responses") : -1]:
            operation[later] = operation.pop(later)
