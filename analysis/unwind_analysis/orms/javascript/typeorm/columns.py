"""Read a decorated field as a column."""

from unwind_analysis.detail.chains import flag_of, number_of, option_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.values import Library, Obj, Seq, Value, text_of
from unwind_analysis.orms.javascript.storage import column_default, field_type, states_of
from unwind_analysis.orms.javascript.typeorm.members import COLUMNS, SPECIAL, Member
from unwind_analysis.orms.javascript.typeorm.naming import Naming
from unwind_analysis.shapes.entities import Column
from unwind_analysis.typings.javascript.decorators import Decorator
from unwind_analysis.typings.javascript.forms import parts_of
from unwind_analysis.typings.javascript.typescript import TypeScript
from unwind_model.spec import FieldType


def column_of(session: Session, naming: Naming, member: Member) -> Column | None:
    vm, note = session.vm, member.decorators.find(*COLUMNS)
    if note is None:
        return None

    def option(decorator: Decorator | None, name: str) -> Value | None:
        return option_of(vm, decorator.options, name) if decorator else None

    written = option(note, "type") or note.arguments.at(0)
    name = text_of(written) or (written.path if isinstance(written, Library) else "")
    kind, generator = SPECIAL.get(note.name, ("unknown", None))
    if note.name == "PrimaryGeneratedColumn" or member.decorators.find("Generated"):
        strategy = (member.decorators.find("Generated") or note).arguments.at(0)
        kind, generator = ("uuid", "uuid") if text_of(strategy) == "uuid" else ("integer", "autoincrement")
    states = states_of(vm, option(note, "enum"))
    by_type, declared_states = _by_type(session, member.type)
    named = "date" if text_of(written) == "date" else "string" if name == "simple-array" else field_type(name)
    kind = next((one for one in (named, kind, by_type) if one != "unknown"), "unknown")
    default, made = column_default(vm, option(note, "default"))
    is_primary = note.name.startswith(("Primary", "ObjectId")) or bool(flag_of(option(note, "primary")))
    index, length = member.decorators.find("Index"), option(note, "length")
    digits = text_of(length) or str(number_of(length))
    given = text_of(option(note, "name"))
    return Column(
        name=member.name,
        column=naming.column(member.name.rpartition(".")[2], given, member.prefixes),
        type=kind,
        at=member.at,
        is_list=name == "simple-array" or bool(flag_of(option(note, "array"))),
        is_nullable=note.name == "DeleteDateColumn" or bool(flag_of(option(note, "nullable"))),
        is_primary=is_primary,
        is_unique=any(flag_of(option(one, "unique")) for one in (note, index)),
        default=default,
        generator=generator or made or ("none" if is_primary and not default else None),
        max_length=int(digits) if digits.isdecimal() else None,
        states=states or declared_states,
    )


def _by_type(session: Session, declared: Value) -> tuple[FieldType, tuple[str | int, ...]]:
    options = [parts_of(one) for one in session.model(TypeScript).structure.present(declared)]
    states = states_of(session.vm, Seq([given[0] if given else Obj() for _, given in options]))
    if states:
        return "string" if isinstance(states[0], str) else "integer", states
    return field_type(options[0][0]) if len(options) == 1 else "unknown", ()
