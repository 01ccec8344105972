"""Spring Data's repositories, and JPA's `EntityManager`."""

import re

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of
from unwind_analysis.detail.symbols import list_of, unknown
from unwind_analysis.effects.java import persistence
from unwind_analysis.effects.java.calls import (
    Target,
    add_all,
    library_class,
    parameters_by_name,
    result_type,
    target_of,
)
from unwind_analysis.effects.java.persistence import step_on
from unwind_analysis.effects.java.values import Held, class_of, loaded_as
from unwind_analysis.effects.sql import Parameters, sql_texts, steps_of_sql
from unwind_analysis.evaluate.values import NONE, Class, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.spelling import UNKNOWN
from unwind_analysis.orms.java.jpa.entities import stored_by
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.java.marks import Marks

_METHOD = re.compile(r"(find|read|get|query|search|stream|count|exists|delete|remove)(?:(\w*?)By(\w*)|\w*)")
_PART = re.compile(
    r"(\w+?)(?:Is)?(NotNull|Null|True|False|NotIn|In|Not|Between|(?:Less|Greater)Than(?:Equal)?|After|Before"
    r"|NotLike|Like|(?:Not)?Contain(?:s|ing)|(?:Start|End)(?:s|ing)With|Equals)?(?:(?:All)?Ignor(?:e|ing)Case)?"
)
_TESTS = {
    "": "{} == {}",
    "Equals": "{} == {}",
    "Not": "{} != {}",
    "In": "{} in {}",
    "NotIn": "{} not in {}",
    "Null": "{} == null",
    "NotNull": "{} != null",
    "True": "{} == true",
    "False": "{} == false",
    "LessThan": "{} < {}",
    "Before": "{} < {}",
    "LessThanEqual": "{} <= {}",
    "Between": "between({}, {}, {})",
    "GreaterThan": "{} > {}",
    "After": "{} > {}",
    "GreaterThanEqual": "{} >= {}",
}
_SAVES = {**dict.fromkeys(("save", "saveAll", "saveAndFlush", "saveAllAndFlush"), "save"), "insert": "create"}
_REFERENCES = ("getOne", "getById", "getReferenceById")
_JOINED_PATH = re.compile(r"(?i)\bjoin\s+(fetch\s+)?\w+\.[\w.]+")
_ALIAS = re.compile(r"(?i)\b(?:from|update)\s+\w+\s+(?:as\s+)?(\w+)")
_RESULTS = ("getResultList", "getResultStream", "getSingleResult", "executeUpdate")


class SpringData(Effect):
    name = "spring-data-effects"
    title = "Spring Data"
    covers = "A repository's inherited methods, queries derived from names, and `@Query` in JPQL or SQL"
    omits = "What a `Specification`, an `Example` or Querydsl filters by; named queries"

    def perform(self, call: Call) -> Value | None:
        target = target_of(call)
        cls = stored_by(self.vm, target.cls) if target and target.is_abstract else None
        if target is None or cls is None:
            return None
        if call.name in _SAVES:
            return persistence.save(call, cls, _SAVES[call.name])
        marks = Marks(self.vm, *([target.method] if target.method else []))
        text, found = marks.get("Query", "NativeQuery").text("value"), _METHOD.fullmatch(call.name)
        if (
            target.method
            and text
            and (steps := steps_of_query(text, parameters_by_name(call, target.method)))
        ):
            add_all(call, steps)
        elif marks.has("Modifying"):
            call.stands_for(call.tracer.add(step_on(cls, "save")))
        elif found and found[1] in ("delete", "remove"):
            row = call.spell(0)
            persistence.delete(call, cls, _filter(call, found[3]) if found[3] else row and f"matches({row})")
        elif found or text:
            step = call.stands_for(call.tracer.add(step_on(cls)))
            step.expression = _filter(call, found[3]) if found and found[3] and not text else None
        else:
            return None
        return self._result(call, target, cls)

    def _result(self, call: Call, target: Target, cls: Class) -> Value:
        row = persistence.load(call.tracer, cls)
        if target.method:
            return loaded_as(self.session, result_type(self.session, target), row)
        if call.name in ("findById", "findOne"):
            return Held(row)
        return (
            row
            if call.name in _REFERENCES
            else list_of(row)
            if call.name.startswith("findAll")
            else unknown()
        )


class EntityManagers(Effect):
    name = "entity-manager-effects"
    title = "EntityManager"
    covers = "`find`, `persist`, `merge`, `remove`, and queries that are given as text"
    omits = "The Criteria API and named queries"
    calls = frozenset({"find", "getReference", "persist", "merge", "remove", *_RESULTS})

    def perform(self, call: Call) -> Value | None:
        tracer, first = call.tracer, call.arguments.at(0)
        if library_class(call) != "EntityManager":
            return None
        if call.name in ("persist", "merge"):
            return persistence.save(call, None, "create" if call.name == "persist" else "save")
        if call.name == "remove":
            persistence.delete(call, class_of(self.session, first), f"matches({call.spell(0)})")
            return NONE
        if call.name in _RESULTS:
            return self._run(call)
        cls = first if isinstance(first, Class) else None
        call.stands_for(tracer.add(step_on(cls))).expression = f"id == {call.spell(1)}"
        return persistence.load(tracer, cls) if cls else unknown()

    def _run(self, call: Call) -> Value:
        made = chain_of(call.callee).call("createQuery", "createNativeQuery")
        named = {str(name): value for name, value in _set_parameters(call, call.node)}
        steps = [
            one
            for text in sql_texts(made.get(0) if made else None)[:1]
            for one in steps_of_query(text, named)
        ]
        cls = given if isinstance(given := made.get(1) if made else None, Class) else None
        steps = steps or [step_on(cls, "save" if call.name == "executeUpdate" else None)]
        add_all(call, steps)
        if cls is None:
            return unknown()
        row = persistence.load(call.tracer, cls)
        return row if call.name == "getSingleResult" else list_of(row)


def steps_of_query(text: str, parameters: Parameters) -> list[Step]:
    """JPQL joins along fields, which are no tables, and may leave out its `SELECT`."""
    text = _JOINED_PATH.sub(" ", text).strip()
    if alias := _ALIAS.search(text):
        text = re.sub(rf"(?<![\w.:']){alias[1]}\.", "", text)
    return steps_of_sql(f"SELECT * {text}" if text[:5].lower() == "from " else text, parameters)


def _set_parameters(call: Call, link: ir.Node) -> list[tuple[object, str]]:
    if not (isinstance(link, ir.Call) and isinstance(link.callee, ir.Member)):
        return []
    earlier = _set_parameters(call, link.callee.owner)
    match link.callee.name, link.arguments:
        case "setParameter", (ir.Literal(name), value):
            earlier.append((name, call.tracer.spell(value)))
    return earlier


def _filter(call: Call, criteria: str) -> str | None:
    """Spell `EmailAndAgeLessThan` with the call's arguments."""
    given = (call.spell(position) or UNKNOWN for position in range(len(criteria) * 2))
    words = re.split(r"(And|Or)(?=[A-Z])", criteria.partition("OrderBy")[0])
    for position, word in enumerate(words):
        if position % 2 or not (part := _PART.fullmatch(word)):
            words[position] = word.lower()
            continue
        name = ".".join(one[:1].lower() + one[1:] for one in part[1].split("_"))
        keyword = "In" if call.name.endswith("AllById") else part[2] or ""
        test = _TESTS.get(keyword) or f"{keyword[:1].lower()}{keyword[1:]}({{}}, {{}})"
        words[position] = test.format(name, *(next(given) for _ in range(test.count("{}") - 1)))
    return " ".join(words) or None
