"""What Ruby's and Active Support's own methods give. Ruby declares no types, so their names have to tell."""

from collections.abc import Callable
from functools import partial

from unwind_analysis.detail.chains import chain_of, receiver_of
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    derive,
    text_of,
)
from unwind_analysis.exchanges.ruby.known import Known
from unwind_analysis.exchanges.ruby.macros import own_method
from unwind_analysis.frameworks.rails.inflections import STRING_METHODS, Inflections
from unwind_analysis.frameworks.rails.ruby import is_set, read_call
from unwind_analysis.frameworks.rails.support import install_support
from unwind_analysis.languages import common
from unwind_analysis.languages.ruby.calling import send
from unwind_analysis.languages.ruby.objects import Instance, Namespace
from unwind_analysis.orms.ruby.active_record.naming import inflections_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema

_RESULTS: dict[str, Schema] = {
    **dict.fromkeys(("count", "size", "length", "to_i", "total_count", "total_pages"), schemas.INTEGER),
    **dict.fromkeys(("total_entries", "current_page"), schemas.INTEGER),
    **dict.fromkeys(("present?", "blank?", "nil?", "empty?", "any?", "none?", "exists?"), schemas.BOOLEAN),
    **dict.fromkeys(
        ("persisted?", "new_record?", "valid?", "zero?", "positive?", "attached?"), schemas.BOOLEAN
    ),
    **dict.fromkeys(("strftime", "iso8601", "to_sentence", "upcase", "downcase", "strip"), schemas.STRING),
    **dict.fromkeys(("titleize", "humanize", "join", "to_param"), schemas.STRING),
    "to_f": schemas.NUMBER,
    "full_messages": schemas.array_of(schemas.STRING),
}
_FUNCTIONS: dict[str, Schema] = {
    **dict.fromkeys(("Time.now", "Time.current", "Time.zone().now", "DateTime.now"), schemas.DATE_TIME),
    **dict.fromkeys(("SecureRandom.hex", "SecureRandom.uuid", "JWT.encode"), schemas.STRING),
}
_TAKE_ARGUMENTS = ("strftime", "iso8601", "join", "count")


class Ruby(Model):
    name = "ruby"
    title = "Ruby and Active Support"
    covers = "Concerns, `delegate`, `as_json` of plain objects, and methods whose result has one type"
    omits = "RBS and Sorbet"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._shaping: list[Namespace] = []
        library = self.vm.library
        install_support(self.vm)
        library["Module#delegate"] = _delegate
        library["Object#as_json"] = library["Object#to_json"] = _as_json
        library["JSON.generate"] = library["JSON.dump"] = library["JSON.pretty_generate"] = (
            common.first_argument
        )
        for name, inflect in STRING_METHODS.items():
            library[f"String#{name}"] = partial(self._inflect, inflect)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        receiver, name = receiver_of(callee)
        if isinstance(callee, Library) and callee.path in _FUNCTIONS:
            return Known(self.session, _FUNCTIONS[callee.path])
        if name == "message" and isinstance(receiver, Library) and "." not in receiver.path:
            return Known(self.session, schemas.STRING)
        is_plain = name in _TAKE_ARGUMENTS or not (arguments.positional or arguments.named)
        if name not in _RESULTS or not is_plain or (isinstance(receiver, Namespace) and name != "count"):
            return None
        # The count of groups is a hash, and paths are joined too.
        chain = chain_of(callee)
        is_other = any(one.startswith("group") for one in chain.names) or (
            name == "join" and isinstance(chain.root, Library)
        )
        return None if is_other else Known(self.session, _RESULTS[name])

    def shape(self, value: Value) -> Schema | None:
        if type(value) is not Instance or value.cls in self._shaping:
            return None
        methods = (own_method(self.vm, value, name) for name in ("as_json", "to_hash"))
        method = next(filter(None, methods), None)
        self._shaping.append(value.cls)
        try:
            return self.session.shape(self.vm.call(method), value.cls.at) if method else None
        finally:
            self._shaping.pop()

    def _inflect(self, inflect: Callable[[Inflections, str], str], vm: Machine, given: Arguments) -> Value:
        text = inflect(inflections_of(self.session), text_of(given.at(0)) or "")
        return unknown() if given.get(1) else derive(text, [given.at(0)])


def _as_json(vm: Machine, given: Arguments) -> Value:
    """The options of a list are those of each item. What they leave of a hash is not worked out."""
    value, options = given.at(0), given.get(1)
    if not isinstance(options, Obj) or not options.slots:
        return value
    if not isinstance(value, Seq):
        return unknown() if {"only", "except"} & options.slots.keys() else value
    return vm.new_list(common.transform(vm, value.items, lambda one, _: send(vm, one, "as_json", options)))


def _delegate(vm: Machine, given: Arguments) -> Value:
    owner, *names = (call := read_call(vm, given)).positional
    target, prefix = text_of(call.options.get("to")), call.options.get("prefix")
    if not target or not isinstance(owner, Namespace):
        return NONE
    start = f"{text_of(prefix) or target}_" if is_set(prefix) else ""

    def forward(name: str, vm: Machine, given: Arguments) -> Value:
        found = vm.member(given.at(0), target)
        receiver = found if target.startswith("@") or target[0].isupper() else vm.call(found)
        return vm.call_with(vm.member(receiver, name), Arguments(given.positional[1:], given.named))

    for name in filter(None, map(text_of, names)):
        if name != target or start:
            vm.write(owner, f"#{start}{name}", Builtin(partial(forward, name)))
    return NONE
