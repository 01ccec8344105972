"""ozzo-validation, whose rules are given in code: `validation.Field(&r.Name, validation.Required)`."""

from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, chain_of, number_of, receiver_of, site_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.evaluate.values import Arguments, Const, Library, Unknown, Value
from unwind_analysis.exchanges.go.binding import Binding
from unwind_analysis.exchanges.go.net_http import NetHttp
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.typings.go import errors
from unwind_analysis.typings.go.codecs import entries_of
from unwind_analysis.validators.go.rules import constrained

_AS_TAGS = {
    "Required": "required",
    **dict.fromkeys(("Email", "EmailFormat"), "email"),
    **dict.fromkeys(("UUID", "UUIDv4"), "uuid"),
    "Alpha": "alpha",
    "Alphanumeric": "alphanum",
    "Digit": "number",
}


class Ozzo(Model):
    name = "ozzo-validation"
    title = "ozzo-validation"
    covers = "`ValidateStruct` with `Required`, `Length`, `Min`, `Max`, `In` and common formats"
    omits = "`When`, `Each`, `Match` and the rules of nested structs"
    packages = (
        "github.com/go-ozzo/ozzo-validation",
        "github.com/invopop/validation",
        "github.com/jellydator/validation",
    )

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        visit, name = self.session.model(NetHttp).visit, receiver_of(callee)[1]
        if visit is None or not name.startswith("ValidateStruct"):
            return None
        given = arguments.positional[name.endswith("Context") :]
        for field in given[1:]:
            visit.binder.for_bindings(
                given[0], partial(self._check, visit.exchange, field), even_embedded=True
            )
        return errors.perhaps(errors.Fault())

    def _check(self, exchange: Exchange, field: Value, binding: Binding) -> None:
        given, claim = arguments_of(field) or Arguments(), binding.claim
        match given.written:
            case [ir.Assign(ir.Member(_, name)), *_]:
                entries = entries_of(self.vm, binding.kind, binding.codec)[0]
                sent = next((one.name for one in entries if one.way[-1] == name), "")
            case _:
                return
        if known := schemas.properties_of(claim.schema).get(sent):
            rules = [tag for rule in given.positional[1:] for tag in _as_tags(rule)]
            schema, is_required = constrained(known.schema, rules)
            evidence = Evidence("validator", self.name, site_of(field))
            exchange.declare(
                claim.location,
                (sent,),
                schema,
                evidence,
                is_required=is_required,
                media_type=claim.media_type,
            )


def _as_tags(rule: Value) -> list[str]:
    """Spell a rule as go-playground's validator would have it."""
    chain = chain_of(rule)
    if not chain.links or {"When", "Exclusive"} & set(chain.names):
        return []
    name, given = chain.links[0].name, chain.links[0].arguments or Arguments()
    numbers = [number_of(one) for one in given.positional]
    match name:
        case "Length" | "RuneLength":
            return [f"{end}={limit}" for end, limit in zip(("min", "max"), numbers, strict=False) if limit]
        case "Min" | "Max" if numbers and numbers[0] is not None:
            return [f"{name.lower()}={numbers[0]}"]
        case "In" if all(isinstance(one, Const) for one in given.positional):
            options = (f"'{one.value}'" for one in given.positional if isinstance(one, Const))
            return [f"oneof={' '.join(options)}"]
    return [_AS_TAGS[name]] if name in _AS_TAGS else []
