"""Put what an endpoint takes, returns and requires into a hover."""

from collections.abc import Iterator
from dataclasses import dataclass

from unwind_analysis.catalog import Catalog
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import JSON, Conflict, Contract, Guard, Response, Scheme
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.fields import Field, request_fields, top_fields
from unwind_analysis.shapes.spelling import spell_limits, spell_type
from unwind_analysis.text import Span
from unwind_server.lsp.styles import Row, Style
from unwind_server.lsp.view import View

_MOST_FIELDS = 12
_MOST_CONFLICTS = 4
_LONGEST_CELL = 48
_MEDIA = {"application/x-www-form-urlencoded": "form", "multipart/form-data": "form"}


@dataclass(frozen=True)
class Linker:
    """It needs only the snapshot."""

    view: View
    style: Style

    def linked(self, label: str, span: Span | None) -> str:
        return (
            self.style.link(label, self.view.uri(span.path), self.view.analysis.line(span)) if span else label
        )

    def place(self, span: Span) -> str:
        return self.linked(self.style.place(self.view.analysis.where(span)), span)


@dataclass(frozen=True)
class Writer(Linker):
    """It runs on the analysis thread, since it places fields."""

    catalog: Catalog

    def contract(self, contract: Contract) -> Iterator[str]:
        """Yield paragraphs."""
        yield self._access(contract)
        if rows := self._request_rows(contract):
            yield self.style.table(("Request", "In", "Type", "Confidence"), rows)
        if rows := self._response_rows(contract):
            yield self.style.table(("Response", "Type", "Confidence"), rows)
        yield from map(self.conflict, contract.conflicts[:_MOST_CONFLICTS])

    def conflict(self, conflict: Conflict) -> str:
        name = conflict.subject.rpartition(".")[2]

        def side(claim: str, evidence: Evidence) -> str:
            span = self.catalog.details.span(evidence.at, name)
            return f"{self.style.prose(claim)} by {evidence.kind}" + (
                f" ({self.place(span)})" if span else ""
            )

        kept, dropped = side(*conflict.kept), side(*conflict.dropped)
        return f"Conflict: {self.style.code(conflict.subject)} is {kept}, but {dropped}"

    def _access(self, contract: Contract) -> str:
        parts = [f"Auth: {contract.auth}"]
        guards = [one for one in contract.guards if one.level == contract.auth]
        if contract.auth == "unknown" and guards:
            parts.append(f"not understood: {', '.join(self._guard_name(one) for one in guards)}")
        elif guards:
            schemes = dict.fromkeys(self._scheme(one) for guard in guards for one in guard.schemes)
            parts.append(f"{' or '.join(schemes)}, by {', '.join(map(self._guard_name, guards))}")
        for title, words in (("scopes", [g.scopes for g in guards]), ("roles", [g.roles for g in guards])):
            if listed := dict.fromkeys(word for own in words for word in own):
                parts.append(f"{title} {', '.join(map(self.style.code, listed))}")
        for limit in contract.rate_limits:
            is_known = limit.requests is not None and limit.seconds
            parts.append(f"at most {limit.requests} in {limit.seconds:g} s" if is_known else "rate limited")
        return " · ".join(dict.fromkeys(parts))

    def _guard_name(self, guard: Guard) -> str:
        name = self.linked(self.style.code(guard.name), self.catalog.details.span(guard.evidence.at))
        return name + " (conditional)" * guard.is_conditional

    def _scheme(self, scheme: Scheme) -> str:
        if scheme.kind == "apiKey" and scheme.name:
            return f"{scheme.location} {self.style.code(scheme.name)}"
        return "some credentials" if scheme.kind == "unknown" else scheme.kind

    def _request_rows(self, contract: Contract) -> list[Row]:
        body, fields = contract.body, request_fields(contract)
        in_body = _MEDIA.get(body.media_type, "body") if body else "body"
        # A path parameter of which nothing more is known is already in the title.
        fields = [one for one in fields if one.place != "path" or not schemas.is_unknown(one.schema)]
        rows: list[Row] = [
            (
                self._name(one),
                in_body if one.place == "body" else one.place,
                self._type(one.schema),
                belief(one.evidence),
            )
            for one in fields[:_MOST_FIELDS]
        ]
        rows += [(f"{len(fields) - _MOST_FIELDS} more", "", "", "")] if fields[_MOST_FIELDS:] else []
        if body and (
            schemas.items_of(body.schema) is not None or not any(one.place == "body" for one in fields)
        ):
            rows.append(("the whole", in_body, self._type(body.schema), belief(body.evidence)))
        return rows

    def _response_rows(self, contract: Contract) -> list[Row]:
        """The first response that has fields lists them. Statuses with nothing to show share a row."""
        rows: list[Row] = []
        bare = [one for one in contract.responses if not one.media_type and one.status[0] not in "23"]
        is_listed = False
        for response in (one for one in contract.responses if not any(one is other for other in bare)):
            is_first = not is_listed and response.status[0] == "2"
            fields = top_fields("", response.schema, response.evidence) if is_first else []
            is_listed |= bool(fields)
            is_known = not schemas.is_unknown(response.schema)
            rows.append(
                (self._status(response), self._body(response, fields), belief(response.evidence) * is_known)
            )
            rows += (
                (f"· {self._name(one)}", self._type(one.schema), belief(one.evidence))
                for one in fields[:_MOST_FIELDS]
            )
            rows += [(f"· {len(fields) - _MOST_FIELDS} more", "", "")] if fields[_MOST_FIELDS:] else []
        return rows + ([(", ".join(map(self._status, bare)), "", "")] if bare else [])

    def _status(self, response: Response) -> str:
        span = self.catalog.details.span(next(iter(response.sites), None))
        return self.linked(response.status.replace("default", "other"), span)

    def _body(self, response: Response, fields: list[Field]) -> str:
        if response.media_type not in (None, JSON) and not fields:
            return self.style.cell(response.media_type or "")
        if fields and "{" in spell_type(response.schema):
            return self.style.cell("object" if schemas.items_of(response.schema) is None else "object[]")
        return self._type(response.schema) if response.media_type else ""

    def _name(self, field: Field) -> str:
        return self.linked(
            self.style.cell(_short(field.name) + "?" * (not field.is_required)), self.catalog.span(field)
        )

    def _type(self, schema: schemas.Schema) -> str:
        return self.style.cell(_short(", ".join([spell_type(schema), *spell_limits(schema)])))


def belief(evidence: Evidence) -> str:
    return f"{evidence.confidence} {evidence.kind}"


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 1]}…"
