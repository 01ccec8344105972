"""Compare the properties of two objects: which there are, and which are required."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

from unwind_analysis.drift.differences import SURE, Fix
from unwind_analysis.drift.fields import mending
from unwind_analysis.drift.fields.context import ENFORCED, Context, Pair
from unwind_analysis.drift.fields.ledger import Mismatch, Place
from unwind_analysis.drift.fields.shape import Shape
from unwind_analysis.drift.writing import Writer
from unwind_analysis.shapes.merging import within
from unwind_analysis.shapes.schemas import EVIDENCE, Schema
from unwind_analysis.text import Span

_LISTS_REQUIRED = "required"
# These send every field unless told otherwise, so one that is optional only has a default or may be null.
_SEND_EVERY_FIELD = ("java", "pydantic")


class Objects:
    def __init__(self, context: Context, pair: Pair) -> None:
        self._context, self._pair = context, pair
        self._stated, self._actual = pair.stated.properties or {}, pair.actual.properties or {}
        own = next((part for part in pair.actual.parts if "properties" in part), {})
        self._evidence = within(pair.use.outer, own)
        references = pair.actual.references
        self._place = Place(references[-1]["$ref"].at if references else self._evidence.at)
        # A new property goes into the object's own part, and not into one that it extends.
        holders = [part for part in pair.stated.parts if isinstance(part.get("properties"), dict)]
        self._holder = holders[0]
        self._skipped = "readOnly" if pair.use.is_request else "writeOnly"

    def compare(self) -> None:
        renamed = self._renamed()
        for name in self._actual:
            actual = self._context.actual(_property(self._actual[name], name))
            stated = self._stated_property(name)
            if stated and not (actual.has_flag(self._skipped) or stated.has_flag(self._skipped)):
                self._compare_field(name, stated, actual)
            elif name in renamed:
                self._note_renamed(renamed[name], name, actual)
            elif name not in self._stated and not actual.has_flag(self._skipped):
                self._note_undocumented(name, actual)
            for holder in self._stated.get(name, ()):
                self._context.ledger.agree(("field", id(holder), name))
        for name in self._stated:
            stated = self._stated_property(name)
            is_gone = name not in self._actual and name not in renamed.values()
            if is_gone and stated and not stated.has_flag(self._skipped):
                self._note_missing(name, stated)

    def _renamed(self) -> dict[str, str]:
        """Pair new names with old: those spelled alike and, if as many came as went, those of one type."""
        if self._pair.actual.is_open or (self._pair.use.is_partial and self._evidence.confidence < ENFORCED):
            return {}
        shapes = {name: self._stated_property(name) for name in self._stated if name not in self._actual}
        old = {name: one for name, one in shapes.items() if one and not one.has_flag(self._skipped)}
        shapes = {
            name: self._context.actual(_property(self._actual[name], name))
            for name in self._actual
            if name not in self._stated
        }
        new = {name: one for name, one in shapes.items() if one and not one.has_flag(self._skipped)}
        by_letters = {_letters(name): name for name in old}
        renamed = {name: by_letters.pop(_letters(name)) for name in new if _letters(name) in by_letters}
        if len(old) == len(new):
            before, after = _sole_of_each_type(old, renamed.values()), _sole_of_each_type(new, renamed)
            renamed |= {after[types]: before[types] for types in before.keys() & after.keys()}
        return renamed

    def _stated_property(self, name: str) -> Shape | None:
        """An `allOf` may say a property again, only to describe it."""
        found = [holder["properties"][name] for holder in self._stated.get(name, ())]
        shapes = [self._context.stated.shape(one) for one in found if isinstance(one, dict)]
        return next((one for one in shapes if one.types), shapes[0] if shapes else None)

    def _compare_field(self, name: str, stated: Shape, actual: Shape) -> None:
        pair, evidence = self._pair, within(self._pair.use.outer, actual.schema)
        use = pair.use._replace(cap=min(pair.use.cap, self._mark(stated)))
        field = Pair(
            f"{pair.subject}.{name}", stated, actual, use, evidence, Place(evidence.at, name), pair.scope
        )
        self._context.pending.append(field)
        self._compare_required(name, field)

    def _compare_required(self, name: str, field: Pair) -> None:
        context, pair = self._context, self._pair
        requirer, is_required = pair.stated.required.get(name), name in pair.actual.required
        holder = requirer or self._stated[name][0]
        point = ("required", id(holder), name)
        is_request, is_enforced = pair.use.is_request, context.is_enforced(field.evidence)
        # Few documents list what always comes, and a handler may check by hand what its type leaves optional.
        always_comes = is_required and not is_request
        habit = context.habit(_LISTS_REQUIRED, field.place, is_kept=bool(requirer)) if always_comes else None
        if (requirer is not None) == is_required:
            context.ledger.agree(point)
            return
        if not (is_required or context.is_exact) and _comes_anyway(field):
            return
        is_excusable = is_required != is_request
        is_unproven = (
            is_request and not is_required and context.may_check_by_hand(field.evidence, field.actual)
        )
        listed = context.stated.place(holder).get("required")
        entry = next((one for one in listed.items() if one.node.text == name), None) if listed else None
        words = ["optional", "required"][:: 1 if is_required else -1]
        change = mending.require if is_required else mending.unrequire
        is_misplaced = is_required and field.stated.schema.get("required") is True
        self._note(
            "required-mismatch",
            name,
            f"is {words[1]} in the code, but {words[0]} in {{document}}"
            + ": `required: true` on a property has no effect" * is_misplaced,
            in_code=field.place,
            in_document=entry.span if entry else self._key(name),
            confidence=field.confidence,
            promised=words[0],
            actual=words[1],
            breaks=not is_excusable,
            is_plausible=is_unproven or (always_comes and not context.is_exact),
            is_excusable=is_excusable,
            habit=None if is_enforced or pair.stated.required else habit,
            point=point,
            fix=context.fix(f"Make {field.subject} {words[1]}", holder, lambda data, _: change(data, name)),
        )

    def _note_undocumented(self, name: str, actual: Shape) -> None:
        context, pair = self._context, self._pair
        evidence = within(pair.use.outer, actual.schema)
        is_required = name in pair.actual.required
        # A saved Spec may have missed what was only read somewhere, but not what was declared.
        is_declared = min(evidence.confidence, pair.use.cap) >= SURE
        if context.is_exact and (pair.stated.is_open or pair.use.is_partial) and not is_declared:
            return

        def add(data: Schema, writer: Writer) -> None:
            data["properties"].setdefault(name, writer.schema(actual.schema))
            is_expected = (
                pair.stated.required
                or context.is_enforced(evidence)
                or context.ledger.is_usual(_LISTS_REQUIRED)
            )
            if is_required and (pair.use.is_request or is_expected):
                mending.require(data, name)

        self._note(
            "undocumented-field",
            name,
            "is not in {document}",
            in_code=Place(evidence.at, name),
            in_document=context.stated.place(self._holder).key_span,
            confidence=min(evidence.confidence, pair.use.cap, self._mark(pair.stated)),
            actual=f"{'required field' if is_required else 'field'} {name}",
            breaks=is_required and pair.use.is_request,
            is_plausible=pair.stated.is_open and not pair.actual.is_open,
            fix=context.fix(f"Add {pair.subject}.{name}", self._holder, add),
        )

    def _note_missing(self, name: str, stated: Shape) -> None:
        context, pair = self._context, self._pair
        is_unsure = pair.actual.is_open or pair.use.is_partial
        if is_unsure and (self._evidence.confidence < ENFORCED or self._is_only_read()):
            return
        is_refused = pair.actual.value("additionalProperties") is False
        is_promised = name in pair.stated.required
        self._note(
            "missing-field",
            name,
            f"is in {{document}}, but the code does not {'take' if pair.use.is_request else 'send'} it",
            in_code=self._place,
            in_document=self._key(name),
            confidence=min(self._evidence.confidence, pair.use.cap, self._mark(stated)),
            promised=f"field {name}",
            breaks=True,
            is_plausible=pair.actual.is_open and not context.is_exact,
            is_excusable=not (is_refused if pair.use.is_request else is_promised),
            point=("field", id(self._stated[name][0]), name),
            fix=self._everywhere(
                name, f"Remove {pair.subject}.{name}", lambda data: mending.remove(data, name)
            ),
        )

    def _is_only_read(self) -> bool:
        """Say whether the object is let through whole, and its fields are just those that some code reads."""
        fields = (_property(holders, name) for name, holders in self._actual.items())
        return all(within(self._pair.use.outer, one).kind == "usage" for one in fields)

    def _note_renamed(self, old: str, new: str, actual: Shape) -> None:
        evidence, holder = within(self._pair.use.outer, actual.schema), self._stated[old][0]
        stated = self._context.stated.shape(holder["properties"][old])
        self._note(
            "renamed-field",
            old,
            f"is in {{document}}, but the code calls it {new}",
            in_code=Place(evidence.at, new),
            in_document=self._key(old),
            confidence=min(evidence.confidence, self._pair.use.cap, self._mark(stated)),
            promised=f"field {old}",
            actual=f"field {new}",
            breaks=True,
            point=("field", id(holder), old),
            fix=self._everywhere(old, f"Rename {old} to {new}", lambda data: mending.rename(data, old, new)),
        )

    def _key(self, name: str) -> Span:
        """An alias can give several properties one schema, so their names are looked up in the object."""
        place = self._context.stated.place(self._stated[name][0])
        return place.pairs()["properties"].pairs()[name].key_span

    def _everywhere(self, name: str, title: str, change: Callable[[Schema], None]) -> Fix | None:
        """Change each part that declares or requires a property."""
        holders = [*self._stated[name], *filter(None, [self._pair.stated.required.get(name)])]
        fixes = [
            fix
            for holder in holders
            if (fix := self._context.fix(title, holder, lambda data, _: change(data)))
        ]
        return Fix.of_all(fixes[0].title, fixes) if fixes else None

    def _note(self, code: str, name: str, told: str, **rest: Any) -> None:
        subject = f"{self._pair.subject}.{name}"
        self._context.ledger.note(
            Mismatch(code=code, subject=subject, message=f"{subject} {told}.", scope=self._pair.scope, **rest)
        )

    def _mark(self, stated: Shape) -> float:
        """Return how sure a saved Spec was of a schema."""
        mark = stated.value(EVIDENCE) if self._context.is_exact else None
        confidence = mark.get("confidence") if isinstance(mark, dict) else None
        return confidence if isinstance(confidence, int | float) else 1.0


def _sole_of_each_type(shapes: dict[str, Shape], paired: Collection[str]) -> dict[frozenset[str], str]:
    types = {name: one.types for name, one in shapes.items() if one.types and name not in paired}
    counts = Counter(types.values())
    return {own: name for name, own in types.items() if counts[own] == 1}


def _comes_anyway(field: Pair) -> bool:
    """A tag with one value may have it as its default, but a union still needs it to choose by."""
    if field.use.is_request:
        return len(field.actual.values or ()) == 1 and field.actual.holder("default") is not None
    return field.evidence.extractor in _SEND_EVERY_FIELD


def _letters(name: str) -> str:
    return name.replace("_", "").replace("-", "").lower()


def _property(holders: list[Schema], name: str) -> Schema:
    found = holders[0]["properties"][name]
    return found if isinstance(found, dict) else {}
