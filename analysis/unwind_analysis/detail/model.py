"""What a model of a library's payloads, guards or entities can answer."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, ClassVar, Literal

from unwind_analysis import ir
from unwind_analysis.evaluate.values import Arguments, Class, Library, Native, Unknown, Value
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.shapes.schemas import Schema

if TYPE_CHECKING:
    from unwind_analysis.detail.exchange import Exchange
    from unwind_analysis.detail.session import Session
    from unwind_analysis.detail.symbols import Reply

Direction = Literal["input", "output"]

# Each has a package for each language. Their models are asked in this order, so a validator outranks a type.
ROLES = ("exchanges", "guards", "validators", "orms", "typings")


class Model:
    """A subclass with a `name` is found by its place: in a module of `<role>/<language>/`.

    It overrides the questions that it can answer, and returns None for what is not its own. One instance
    lives as long as one machine. What it keeps from one question to the next must go through `Session.memo`
    or `Session.once`, or an edit will not reach it. `covers` and `omits` are its row in `docs/libraries.md`.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    covers: ClassVar[str]
    omits: ClassVar[str]
    # The starts of the library paths that `call`, `member` and `middleware` are asked about. With none, they
    # are asked about every value that is not followed, which costs time.
    packages: ClassVar[tuple[str, ...]] = ()
    # The frameworks whose routes `serve` takes.
    frameworks: ClassVar[tuple[str, ...]] = ()

    def __init__(self, session: Session) -> None:
        self.session = session
        self.vm = session.vm

    def serve(self, exchange: Exchange) -> None:
        """Do what the framework does with a request: run the middleware in order, then the handler."""

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        """Do what a library's middleware, decorator or dependency does, and say whether it is understood."""
        return False

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        """Give the result of a call that is not followed. `chains.receiver_of` gives a method's object."""
        return None

    def member(self, value: Library | Unknown) -> Value | None:
        """Give what a member that is not followed really is."""
        return None

    def construct(self, cls: Class, arguments: Arguments) -> Native | None:
        """Give the part of an instance that a library's base class makes. `super()` reaches it."""
        return None

    def injected(self, cls: Class) -> Arguments | None:
        """Give what a container passes to a constructor, where the parameters' types do not say it."""
        return None

    def attribute(self, owner: Value, name: str, declared: Value) -> Value | None:
        """Give what a class's attribute is to an instance or a subclass, as a descriptor would."""
        return None

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        """Give the schema that a validator, a serializer or a type stands for."""
        return None

    def shape(self, value: Value) -> Schema | None:
        """Give the shape that a value has once it is sent."""
        return None

    def unwrap(self, declared: Value) -> Value | None:
        """Give the type that a promise, an option, a pointer or an alias holds."""
        return None

    def element(self, declared: Value) -> Value | None:
        """Give the type of a collection's items."""
        return None

    def field_type(self, declared: Value, name: str) -> Value | None:
        """Give the type of a field, where the class's own annotation does not say it."""
        return None

    def error(self, thrown: Value) -> Reply | None:
        """Give the response that a thrown value leads to."""
        return None

    def entities(self) -> Iterable[Entity]:
        """Give every entity that the project declares, whether or not start-up reaches it."""
        return ()

    def declarations(self, path: str) -> Iterable[tuple[str, ir.Site, Value]]:
        """Give the types that a file declares, in a language where they are not plain classes."""
        return ()


@cache
def models_of(language: str, roles: tuple[str, ...] = ROLES) -> tuple[type[Model], ...]:
    """Import only this language's models, since a project seldom has more than one or two."""
    found: list[type[Model]] = []
    for role in roles:
        parent = importlib.import_module(f"unwind_analysis.{role}")
        if language in (module.name for module in pkgutil.iter_modules(parent.__path__)):
            package = importlib.import_module(f"{parent.__name__}.{language}")
            for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
                found += (
                    one
                    for one in vars(importlib.import_module(module.name)).values()
                    if isinstance(one, type)
                    and issubclass(one, Model)
                    and one.__module__ == module.name
                    and "name" in vars(one)
                )
    return tuple(found)
