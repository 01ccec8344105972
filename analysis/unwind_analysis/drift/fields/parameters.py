"""Compare an endpoint's parameters, and a form's fields where Swagger 2.0 lists them as such."""

import re
from collections.abc import Callable, Hashable
from typing import Any

from unwind_analysis.drift import access, describing
from unwind_analysis.drift.differences import LIKELY, SURE, Fix
from unwind_analysis.drift.fields.context import Context, Endpoint, Pair, Use
from unwind_analysis.drift.fields.ledger import Mismatch, Place
from unwind_analysis.drift.promises import PromisedParameter
from unwind_analysis.drift.writing import Json, Writer
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import Parameter
from unwind_analysis.shapes.merging import within

FORM_DATA = "formData"

_SUBSCRIPT = re.compile(r"(?<=.)[\[.].*")


def compare_parameters(context: Context, endpoint: Endpoint) -> None:
    _, contract, promise, _ = endpoint
    in_path = [one for one in contract.parameters if one.location == "path"]
    if len(in_path) == len(promise.path_parameters):
        for promised, actual in zip(promise.path_parameters, in_path, strict=True):
            if promised and actual.evidence.kind != "usage":
                _compare_schemas(context, endpoint, promised, actual)
    for location in ("query", "header", "cookie"):
        own = [one for one in contract.parameters if one.location == location]
        _Parameters(context, endpoint, location, own).compare()
    if contract.body and any(one.location == FORM_DATA for one in promise.parameters):
        body = contract.body
        own = [
            one._replace(evidence=within(body.evidence, one.schema)) for one in describing.form_fields(body)
        ]
        _Parameters(context, endpoint, FORM_DATA, own).compare()


class _Parameters:
    """Those of one location."""

    def __init__(self, context: Context, endpoint: Endpoint, location: str, actual: list[Parameter]) -> None:
        self._context, self._endpoint, self._location = context, endpoint, location
        self._part = "body" if location == FORM_DATA else location
        self._noun = "form field" if location == FORM_DATA else f"{location} parameter"
        self._actual = {self._key(one.name): one for one in actual}
        self._promised = {
            self._key(one.name): one for one in endpoint.promise.parameters if one.location == location
        }

    def compare(self) -> None:
        context, endpoint = self._context, self._endpoint
        for key, actual in self._actual.items():
            context.ledger.agree((self._location, key, endpoint.route.template.rstrip("/")))
            if promised := self._promised.get(key):
                context.ledger.agree(("parameter", promised.entry.node))
                _compare_schemas(context, endpoint, promised, actual)
                self._compare_required(promised, actual)
            elif not self._is_promised_otherwise(actual):
                self._note_undocumented(actual)
        for key, promised in self._promised.items():
            if key not in self._actual and not self._may_be_taken(promised):
                self._note_missing(promised)

    def _key(self, name: str) -> str:
        return name.lower() if self._location == "header" else name.removesuffix("[]")

    def _as_filter_of_its_list(self, name: str) -> Hashable:
        """REST framework applies a list's filters to one item too, which only some generators say."""
        route = self._endpoint.route
        collection, is_item, _ = route.template.rpartition("/{")
        is_filtered = is_item and "django" in route.layers and self._location == "query"
        return ("query", self._key(name), collection) if is_filtered and not self._context.is_exact else None

    def _is_promised_otherwise(self, actual: Parameter) -> bool:
        """It may be a credential, a part of an object, or read from wherever it is sent."""
        context, promise = self._context, self._endpoint.promise
        stem = _SUBSCRIPT.sub("", actual.name)
        elsewhere = {one.name for one in promise.parameters if one.location != self._location}
        for written in promise.body.schemas.values() if promise.body else ():
            elsewhere.update(context.fields_in(written))
        return (
            self._part in promise.partial
            or not describing.can_describe(context.dialect, actual)
            or bool(context.writing and actual.name.lower() in access.credential_names(context.writing.root))
            or any(
                stem in (_SUBSCRIPT.sub("", one.name), *context.fields_in(one.schema))
                for one in self._loose()
            )
            or (stem != actual.name and stem in self._promised)
            or (actual.evidence.kind == "usage" and actual.name in elsewhere)
        )

    def _loose(self) -> list[PromisedParameter]:
        return [one for key, one in self._promised.items() if key not in self._actual]

    def _may_be_taken(self, promised: PromisedParameter) -> bool:
        contract, stem = self._endpoint.contract, _SUBSCRIPT.sub("", promised.name)
        credentials = {(one.name or "").lower() for guard in contract.guards for one in guard.schemes}
        loose = [one for key, one in self._actual.items() if key not in self._promised]
        elsewhere = [one for one in contract.parameters if one.location != self._location]
        elsewhere += describing.form_fields(contract.body) if contract.body and self._part != "body" else []
        return (
            self._part in contract.partial
            or promised.name.lower() in credentials
            # A header or a cookie is as often for a proxy, a guard or the framework.
            or (self._location in ("header", "cookie") and not self._is_declared_header(promised))
            or bool(self._context.fields_in(promised.schema))
            or any(stem == _SUBSCRIPT.sub("", one.name) for one in loose)
            or (stem != promised.name and stem in self._actual)
            or any(promised.name in schemas.properties_of(one.schema) for one in loose)
            or any(one.name == promised.name and one.evidence.confidence < SURE for one in elsewhere)
        )

    def _is_declared_header(self, promised: PromisedParameter) -> bool:
        is_common = re.fullmatch(
            r"(?i)authorization|accept.*|content-.*|cookie|user-agent|origin", promised.name
        )
        return self._context.is_exact or (not is_common and self._endpoint.is_declaring)

    def _compare_required(self, promised: PromisedParameter, actual: Parameter) -> None:
        context, point = self._context, ("required", promised.whole.node)
        if promised.is_required == actual.is_required:
            context.ledger.agree(point)
            return
        words = ["optional", "required"][:: 1 if actual.is_required else -1]
        self._note(
            "required-mismatch",
            actual.name,
            f"is {words[1]} in the code, but {words[0]} in {{document}}",
            in_code=Place(actual.evidence.at, actual.name),
            in_document=(promised.whole.get("required") or promised.whole.get("name") or promised.whole).span,
            confidence=min(actual.evidence.confidence, promised.confidence),
            promised=words[0],
            actual=words[1],
            breaks=actual.is_required,
            # A handler may check by hand what its type leaves optional.
            is_plausible=promised.is_required
            and context.may_check_by_hand(actual.evidence, context.actual(actual.schema)),
            point=point,
            fix=context.fix(
                f"Make {actual.name} {words[1]}",
                promised.whole,
                lambda data, _: data.update(required=actual.is_required),
            ),
        )

    def _note_undocumented(self, actual: Parameter) -> None:
        operation = self._endpoint.promise.operation

        def add(data: Json, writer: Writer) -> None:
            describing.add_parameter(data, describing.parameter_entry(writer, actual, self._location))

        self._note(
            "undocumented-parameter",
            actual.name,
            "is not in {document}",
            in_code=Place(actual.evidence.at, actual.name),
            in_document=(operation.get("parameters") or operation).key_span,
            confidence=actual.evidence.confidence,
            actual=f"{'required ' * actual.is_required}{self._noun} {actual.name}",
            breaks=actual.is_required,
            alibi=None if actual.is_required else self._as_filter_of_its_list(actual.name),
            fix=self._renaming() or self._context.fix(f"Add the {self._noun} {actual.name}", operation, add),
        )

    def _note_missing(self, promised: PromisedParameter) -> None:
        """That the list is whole is as sure as its entries are."""
        route = self._endpoint.route
        usual = SURE if self._endpoint.is_declaring or self._context.is_exact else LIKELY
        confidence = max((one.evidence.confidence for one in self._actual.values()), default=usual)
        if confidence < SURE and not self._endpoint.contract.is_followed:
            return
        self._note(
            "missing-parameter",
            promised.name,
            "is in {document}, but the code does not read it",
            in_code=route.handler.definition or route.registration.focus,
            in_document=(promised.whole.get("name") or promised.whole).span,
            confidence=min(confidence, promised.confidence),
            promised=f"{self._noun} {promised.name}",
            breaks=True,
            is_plausible=self._location in ("header", "cookie") and not self._context.is_exact,
            is_excusable=True,
            point=("parameter", promised.entry.node),
            alibi=self._as_filter_of_its_list(promised.name),
            fix=self._renaming()
            or self._context.fix(
                f"Remove the {self._noun} {promised.name}", promised.holder, _removal(promised)
            ),
        )

    def _renaming(self) -> Fix | None:
        """One that has gone and one that has come, alike but for their names, are the same."""
        context, old = self._context, self._loose()
        new = [one for key, one in self._actual.items() if key not in self._promised]
        if not len(old) == len(new) == 1 or old[0].is_required != new[0].is_required:
            return None
        (promised,), (actual,) = old, new
        stated = context.stated.schema(promised.schema)
        listed = self._endpoint.promise.operation.get("parameters")
        is_own = (
            listed is not None
            and promised.whole.node in listed.node.items
            and not promised.whole.node.is_shared
        )
        types = context.actual(actual.schema).types
        if not (is_own and stated and types and context.stated.shape(stated).types == types):
            return None
        title = f"Rename the {self._noun} {promised.name} to {actual.name}"
        return context.fix(title, promised.whole, lambda data, _: data.update(name=actual.name))

    def _note(self, code: str, name: str, told: str, **rest: Any) -> None:
        title = self._endpoint.route.title
        self._context.ledger.note(
            Mismatch(
                code=code,
                subject=f"{title} {self._part}.{name}",
                message=f"The {self._noun} {name} of {title} {told}.",
                scope=self._endpoint.scope,
                **rest,
            )
        )


def _compare_schemas(
    context: Context, endpoint: Endpoint, promised: PromisedParameter, actual: Parameter
) -> None:
    if (stated := context.stated.schema(promised.schema)) is not None:
        part = "body" if promised.location == FORM_DATA else promised.location
        use = Use(True, actual.evidence, is_text=True, cap=promised.confidence)
        context.pending.append(
            Pair(
                f"{endpoint.route.title} {part}.{promised.name}",
                context.stated.shape(stated),
                context.actual(actual.schema),
                use,
                actual.evidence,
                Place(actual.evidence.at, actual.name),
                endpoint.scope,
            )
        )


def _removal(promised: PromisedParameter) -> Callable[[list[Any], Writer], None]:
    def remove(entries: list[Any], writer: Writer) -> None:
        gone = writer.drafts.data(promised.entry.tree, promised.entry.node)
        entries[:] = [one for one in entries if one is not gone]
        if promised.owner and not entries:
            writer.drafts.data(promised.owner.tree, promised.owner.node).pop("parameters", None)

    return remove
