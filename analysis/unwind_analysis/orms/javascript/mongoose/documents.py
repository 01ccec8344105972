"""Models, and the documents that their queries give. A query is its own result here, as a promise is."""

from collections.abc import Callable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import entries_of, flag_of, option_of, texts_of
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Shaped, unknown
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Closure,
    Native,
    Obj,
    Seq,
    Value,
    text_of,
)
from unwind_analysis.orms.javascript.mongoose.schemas import Blueprint, Paths
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema

_ONE = ("findOne", "findById", "create", "hydrate")
_MANY = ("find", "insertMany", "where")
_COUNTS = ("count", "countDocuments", "estimatedDocumentCount")
_NARROWING = (
    *("sort", "limit", "skip", "where", "equals", "in", "nin", "or", "and", "gt", "gte", "lt", "lte", "ne"),
    *(
        "orFail",
        "session",
        "collation",
        "hint",
        "setOptions",
        "execPopulate",
        "set",
        "exec",
        "save",
        "remove",
    ),
)


class Collection(Native):
    """What `mongoose.model(…)` returns."""

    def __init__(self, session: Session, name: str, made: Blueprint, given: str | None, at: ir.Site) -> None:
        super().__init__()
        self.session = session
        self.name = name
        self.made = made
        self.table = given or text_of(session.vm.read(made.options, "collection"))
        self.at = at

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        self.session.vm.touch(self.made.at)
        if isinstance(own := self.made.function(vm, "statics", name), Closure):
            return Bound(own, self)
        if name in _COUNTS:
            return Builtin(lambda _, given: _answered(vm, Shaped(schemas.INTEGER), given))
        is_one = name in _ONE or name.startswith(("findOneAnd", "findByIdAnd"))
        return Builtin(partial(self._query, name)) if is_one or name in _MANY else None

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        self.session.vm.touch(self.made.at)
        return Found(self, self._shape()[0])

    def _query(self, name: str, vm: Machine, given: Arguments) -> Value:
        whole, hidden = self._shape()
        is_list = name in _MANY or (name == "create" and isinstance(given.at(0), Seq))
        found = Found(self, whole, frozenset(hidden if name.startswith("find") else ()), is_list=is_list)
        if name in ("find", "findOne", "findById"):
            found = found.selecting(vm, given.at(1))
        return _answered(vm, found, given)

    def _shape(self) -> tuple[Schema, list[str]]:
        def compute() -> tuple[Schema, list[str]]:
            reader = Paths(self.session)
            paths = reader.of(self.made)
            return reader.shape(paths, self.made.at), [one.column.name for one in paths if one.is_hidden]

        return self.session.memo(
            ("mongoose document", self.name, self.made.at), compute, (Schema(), list[str]())
        )


class Found(Shaped):
    """A document, or a list of them. One that `is_plain` has no methods and is sent as it is."""

    def __init__(
        self,
        model: Collection,
        whole: Schema,
        omitted: frozenset[str] = frozenset(),
        *,
        is_list: bool = False,
        is_plain: bool = False,
    ) -> None:
        super().__init__({})
        self.model = model
        self._whole = whole
        self._omitted = omitted
        self._is_list = is_list
        self._is_plain = is_plain

    @property
    def schema(self) -> Schema:
        kept = [one for one in schemas.properties_of(self._whole).values() if one.name not in self._omitted]
        row = schemas.object_of(kept, self._whole[schemas.EVIDENCE]) if kept else {}
        return schemas.array_of(row) if self._is_list else row

    def sent(self) -> Schema:
        """Return its shape in JSON, which the schema's `toJSON` may change."""
        session, vm, made = self.model.session, self.model.session.vm, self.model.made
        own = made.function(vm, "methods", "toJSON")
        transform = option_of(vm, vm.read(made.options, "toJSON"), "transform")
        if self._is_plain or not (isinstance(own, Closure) or isinstance(transform, Closure)):
            return self.schema
        one = Found(self.model, self._whole, self._omitted, is_plain=True)
        copy = one.copy(vm)
        result = (
            vm.call(Bound(own, one))
            if isinstance(own, Closure)
            else vm.call(transform or NONE, one, copy, Obj())
        )
        row = session.shape(copy if result is NONE else result, made.at)
        return schemas.array_of(row) if self._is_list else row

    def copy(self, vm: Machine) -> Obj:
        made = Obj()
        members.copy_entries(vm, made, Shaped(self.schema))
        return made

    def member(self, vm: Machine, name: str) -> Value | None:
        own = None if self._is_list else self.model.made.function(vm, "methods", name)
        if isinstance(own, Closure) and not (self._is_plain and name == "toJSON"):
            return Bound(own, self)
        changes: dict[str, Callable[[Arguments], Value]] = {
            "select": lambda given: self.selecting(vm, given.at(0)),
            "populate": lambda given: _answered(vm, self._populated(vm, given.at(0)), given),
            "lean": lambda _: self._like(is_plain=True),
            "toObject": lambda _: self.copy(vm),
            "toJSON": lambda _: Shaped(self.sent()),
            **dict.fromkeys(_COUNTS, lambda given: _answered(vm, Shaped(schemas.INTEGER), given)),
        }
        found = super().member(vm, name) if name in schemas.properties_of(self.schema) else None
        if found is None and (name in changes or name in _NARROWING):
            change = changes.get(name, partial(_answered, vm, self))
            return Builtin(lambda _, given: change(given))
        if name == "_doc":
            return self.copy(vm)
        return found or (Shaped(schemas.STRING) if name == "id" else super().member(vm, name))

    def element(self, vm: Machine) -> Value | None:
        return (
            Found(self.model, self._whole, self._omitted, is_plain=self._is_plain) if self._is_list else None
        )

    def selecting(self, vm: Machine, projection: Value) -> "Found":
        words = [word for text in texts_of(projection) for word in text.split()]
        if type(projection) is Obj:
            words = [
                one.name if flag_of(one.value) is not False else f"-{one.name}"
                for one in entries_of(vm, projection)
            ]
        kept = {word.partition(".")[0] for word in words if not word.startswith(("+", "-"))}
        others = schemas.properties_of(self._whole).keys() - kept - {"_id"}
        omitted = (others if kept else set(self._omitted)) | {
            word[1:] for word in words if word.startswith("-")
        }
        return self._like(omitted=frozenset(omitted - {word[1:] for word in words if word.startswith("+")}))

    def _populated(self, vm: Machine, paths: Value) -> "Found":
        """What takes the place of an id is an object, of which nothing more is said."""
        listed = paths.items if isinstance(paths, Seq) else [paths]
        names = {
            word
            for one in listed
            for text in texts_of(option_of(vm, one, "path") or one)
            for word in text.split()
        }
        properties = dict(self._whole.get("properties", {}))
        for name in names & properties.keys():
            held = {"type": "object"}
            shape = schemas.array_of(held) if properties[name].get("type") == "array" else held
            properties[name] = schemas.marked(shape, properties[name][schemas.EVIDENCE])
        return self._like(whole={**self._whole, "properties": properties})

    def _like(
        self, whole: Schema | None = None, omitted: frozenset[str] | None = None, *, is_plain: bool = False
    ) -> "Found":
        omitted = self._omitted if omitted is None else omitted
        return Found(
            self.model,
            whole or self._whole,
            omitted,
            is_list=self._is_list,
            is_plain=is_plain or self._is_plain,
        )


def _answered(vm: Machine, result: Value, given: Arguments) -> Value:
    """Until Mongoose 7, a query also took a callback."""
    for callback in given.positional[-1:]:
        if isinstance(callback, Closure | Bound):
            vm.call(callback, unknown(), result)
    return result
