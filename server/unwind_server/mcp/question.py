"""What every tool shares: its arguments are a model, and its answer is one page of a list."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from unwind_server.mcp.live import State
from unwind_server.mcp.paging import MOST_CHARACTERS, Json, compact, cursor_at, fill, fitted, offset_of

_USUAL_ITEMS = 50
_MOST_ITEMS = 200
# For `total`, `nextCursor` and the list's own key.
_ENVELOPE_CHARACTERS = 120


class Listing(NamedTuple):
    """Only the items of the page are described, which can take far longer than to list them."""

    items: Sequence[Any]
    describe: Callable[[Any], Json] = dict
    heading: Json | None = None


class Question(BaseModel):
    """A subclass's docstring is its tool's description."""

    # A mistyped filter that was ignored would look like one that matches everything.
    model_config = ConfigDict(extra="forbid", frozen=True)
    # The key of the list in its answer.
    lists: ClassVar[str]

    cursor: str | None = Field(None, description="The nextCursor of the previous page.")
    limit: int = Field(_USUAL_ITEMS, ge=1, le=_MOST_ITEMS)

    @abstractmethod
    def listing(self, state: State) -> Listing: ...

    def answer(self, state: State) -> Json:
        asked = compact([type(self).__name__, self.model_dump(exclude={"cursor", "limit"})])
        start = offset_of(self.cursor, asked, state.fingerprint) if self.cursor else 0
        items, describe, heading = self.listing(state)
        heading = (
            fitted(heading, MOST_CHARACTERS // 2 - _ENVELOPE_CHARACTERS) if heading and not start else {}
        )
        room = MOST_CHARACTERS - _ENVELOPE_CHARACTERS - len(compact(heading))
        page = fill(items[start : start + self.limit], describe, room)
        end = start + len(page)
        more = {"nextCursor": cursor_at(end, asked, state.fingerprint)} if end < len(items) else {}
        return {**heading, self.lists: page, "total": len(items), **more}

    @classmethod
    def input_schema(cls) -> Json:
        """Titles and null alternatives would only use up an agent's context."""
        schema, properties = cls.model_json_schema(), {}
        for name in sorted(schema["properties"], key=lambda name: name in Question.model_fields):
            written = schema["properties"][name]
            merged = written.pop("anyOf", [{}])[0] | written
            properties[name] = {k: v for k, v in merged.items() if k != "title" and v is not None}
        return {
            "type": "object",
            "properties": properties,
            "required": schema.get("required", []),
            "additionalProperties": False,
        }

    @classmethod
    def output_schema(cls) -> Json:
        properties = {
            cls.lists: {"type": "array", "items": {"type": "object"}},
            "total": {"type": "integer"},
            "nextCursor": {"type": "string"},
        }
        return {"type": "object", "properties": properties, "required": [cls.lists, "total"]}


def data_of(node: BaseModel) -> Json:
    """Return a node as the Spec stores it, less its empty lists."""
    return present(node.model_dump(mode="json", by_alias=True, exclude_none=True))


def present(entries: Json) -> Json:
    return {key: value for key, value in entries.items() if value not in (None, [])}


def has_words(text: str, query: str | None) -> bool:
    return all(word in text.lower() for word in (query or "").lower().split())
