"""The execution context, and the metadata that a `Reflector` finds through it."""

from collections.abc import Hashable

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, entries_of
from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Class,
    Closure,
    Const,
    Library,
    Obj,
    Seq,
    Value,
    innermost_function,
    is_none,
    text_of,
)
from unwind_analysis.frameworks.nestjs.serving import CONTROLLER
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.typings.inheritance import owners_of
from unwind_analysis.typings.javascript.decorators import METADATA, Decorators, decorators_of

COMMON = "@nestjs/common"


class Context(Part):
    """`ExecutionContext` and `ArgumentsHost`. `given` are the request, the response and `next`."""

    def __init__(self, exchange: Exchange, given: list[Value]) -> None:
        super().__init__(exchange)
        self.given = given
        self.function = innermost_function(exchange.handler)
        cls = exchange.option(CONTROLLER)
        self.controller = cls if isinstance(cls, Class) else None
        self.of_method = decorators_on(exchange.session, self.function)
        self.of_controller = decorators_on(exchange.session, self.controller)

    @property
    def decorators(self) -> Decorators:
        """Those of the method, and then those of its class."""
        return Decorators(self.of_method.listed + self.of_controller.listed)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        results = {
            **dict(zip(("getRequest", "getResponse", "getNext"), self.given, strict=True)),
            "switchToHttp": self,
            "getType": Const("http"),
            "getArgs": Seq(self.given),
            "getHandler": self.function or unknown(),
            "getClass": self.controller or unknown(),
        }
        if name == "getArgByIndex":
            return Builtin(lambda _, given: vm.item(Seq(self.given), given.at(0)))
        return Builtin(lambda *_: results[name]) if name in results else None


def decorators_on(session: Session, target: Value | None) -> Decorators:
    """A class also has those of its bases."""
    holders: list[Class | Closure] = [target] if isinstance(target, Closure) else []
    holders += owners_of(session.vm, target) if isinstance(target, Class) else []
    return Decorators(tuple(one for holder in holders for one in decorators_of(session, holder)))


def instance_of(session: Session, provider: Value) -> Value:
    return session.types.instance(provider) if isinstance(provider, Class) else provider


def reflect(session: Session, method: str, given: Arguments) -> Value | None:
    """Answer a call of one of the `Reflector`'s methods."""
    key, targets = given.at(0), [one for _, one in flattened(given.at(1))]
    if not all(isinstance(one, Class | Closure) for one in targets):
        return None
    each = [_metadata(session, key, one) for one in targets]
    found = [one for one in each if not is_none(one)]
    if exchange := session.vm.exchange:
        name = str(key.value) if isinstance(key, Const) else ir.label(next(iter(given.written), None))
        for value in found if method != "getAllAndOverride" else found[:1]:
            _note_words(exchange, name or "", value)
    if method == "getAll":
        return Seq(each)
    if method == "getAllAndMerge":
        if found and all(isinstance(one, Obj) for one in found):
            return session.vm.call(Library("Object.assign"), Obj(), *found)
        return Seq([item for one in found for item in (one.items if isinstance(one, Seq) else [one])])
    return found[0] if found else NONE


def _metadata(session: Session, key: Value, target: Value) -> Value:
    wanted, decorators = _identity(key), decorators_on(session, target)
    for one in decorators:
        origin = one.value.origin if isinstance(one.value, Library) else None
        if one.name in ("SetMetadata", METADATA) and _identity(one.arguments.at(0)) == wanted:
            return unknown() if one.is_doubtful else one.arguments.at(1)
        if (
            one.name == "createDecorator"
            and origin
            and origin.arguments
            and _identity(origin.source) == wanted
        ):
            return unknown() if one.is_doubtful else origin.arguments.get(0) or Obj()
    # A library's key is set by that library's decorator, and one that is not known may set any.
    package = key.path.partition(".")[0] if isinstance(key, Library) and "(" not in key.path else None
    is_doubtful = any(not one.path or (package and one.path.startswith(package)) for one in decorators)
    return unknown() if is_doubtful else NONE


def _identity(key: Value) -> Hashable:
    if isinstance(key, Library) and key.origin:
        # The `KEY` of a decorator that a `Reflector` made stands for it.
        made = key.origin.source if key.origin.name == "KEY" else key
        options = (arguments_of(made) or Arguments()).get(0)
        if isinstance(options, Obj) and (name := text_of(options.slots.get("key"))):
            return name
        call = made.origin.call if isinstance(made, Library) and made.origin else None
        return call.at if call else key.path
    return key.value if isinstance(key, Const) else key


def _note_words(exchange: Exchange, name: str, value: Value) -> None:
    scalars = (one for _, one in flattened(value) if isinstance(one, Const))
    words = [exchange.vm.language.spell(one) for one in scalars if type(one.value) in (str, int)]
    exchange.note_demand(name, words)
    for entry in entries_of(exchange.vm, value) if type(value) is Obj else ():
        if not isinstance(entry.value, Obj):
            _note_words(exchange, entry.name, entry.value)
