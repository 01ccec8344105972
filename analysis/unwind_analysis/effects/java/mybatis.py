"""MyBatis' mappers, whose SQL is in annotations or in XML, and what MyBatis-Plus adds to them."""

import html
import re

from unwind_analysis.detail.symbols import list_of, unknown
from unwind_analysis.effects.java.calls import Target, add_all, parameters_by_name, result_type, target_of
from unwind_analysis.effects.java.persistence import step_on
from unwind_analysis.effects.sql import steps_of_sql
from unwind_analysis.evaluate.reflection import INTERFACE, Member, Reflective, modifiers_of
from unwind_analysis.evaluate.values import Class, Value, base_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.java import generics
from unwind_analysis.typings.java.marks import Marks, type_name

_STATEMENT_TAG = re.compile(r"</?(?:select|insert|update|delete|sql)\b([^<>]*)>")
_ID = re.compile(r"""\bid\s*=\s*["'](\w+)""")
_INCLUDE = re.compile(r"""<include\s+refid\s*=\s*["'](\w+)["'][^<>]*>""")
_IGNORED = re.compile(r"<!--.*?(?:-->|\Z)|<selectKey\b.*?(?:</selectKey>|\Z)|<!\[CDATA\[|\]\]>", re.S)
_TAG = re.compile(r"""</?[a-zA-Z](?:[^<>"]|"[^"<]*")*>""")
_DYNAMIC = re.compile(r"<(if|choose|foreach|trim|where|set)\b")
_PLACEHOLDER = re.compile(r"#\{\s*(\w++)([\w.]*+)[^{}]*\}")
# The position of the entity among each base's type arguments.
_BASES = {"BaseMapper": 0, "MPJBaseMapper": 0, "IService": 0, "ServiceImpl": 1}
_INHERITED = (
    (re.compile(r"(save|insert)OrUpdate(Batch)?"), "save"),
    (re.compile(r"insert|save(Batch)?"), "create"),
    (re.compile(r"update((Batch)?ById)?"), "update"),
    (re.compile(r"(delete|remove)(\w*By(Ids?|Map)|BatchIds)?"), "delete"),
    (re.compile(r"select\w+|exists|get(ById|One)|list(ByIds)?|page|count"), None),
)


class MyBatis(Effect):
    name = "mybatis-effects"
    title = "MyBatis and MyBatis-Plus"
    covers = "SQL in annotations and in an XML file of the interface's name; `BaseMapper` and `ServiceImpl`"
    omits = (
        "The filter and fields of dynamic SQL and of wrappers; providers; chained wrappers; XML whose name "
        "does not end in Mapper, Dao, Repository or Service"
    )

    def perform(self, call: Call) -> Value | None:
        target = target_of(call)
        if target is None or not target.is_abstract:
            return None
        if target.method is None:
            return self._inherited(call, target)
        if INTERFACE not in modifiers_of(target.cls) or not (steps := self._steps(call, target.method)):
            return None
        add_all(call, steps)
        return self.session.typed(result_type(self.session, target))

    def _steps(self, call: Call, method: Member) -> list[Step]:
        mark = Marks(self.vm, method).get("Select", "Insert", "Update", "Delete")
        text = " ".join(mark.texts("value")) or self._statements(method.owner).get(method.name, "")
        named = parameters_by_name(call, method) if text else {}
        values: dict[str, str] = {}

        def numbered(found: re.Match[str]) -> str:
            """The properties of a sole parameter go by their own names."""
            is_property = found[1] not in named and len(method.parameters) == 1
            key = f"p{len(values)}"
            values[key] = (
                f"{named['1']}.{found[1]}" if is_property else named.get(found[1], found[1])
            ) + found[2]
            return f":{key}"

        plain = _TAG.sub(" ", _IGNORED.sub(" ", text).replace("<set>", " SET ").replace("<where>", " WHERE "))
        plain = re.sub(r"\$\{[^{}]*\}", "\0", _PLACEHOLDER.sub(numbered, html.unescape(plain)))
        is_dynamic = _DYNAMIC.search(text)
        steps = steps_of_sql(plain + " SET " * bool(is_dynamic), values)
        return [Step(one.kind, None, one.entity, one.action) for one in steps] if is_dynamic else steps

    def _statements(self, mapper: Class) -> dict[str, str]:
        def read() -> dict[str, str]:
            name, sources = mapper.node.name or "", self.vm.sources
            assert isinstance(self.vm.language, Reflective)
            package = self.vm.language.namespace_of(mapper)
            texts = (
                (sources.data(one) or b"").decode(errors="replace")
                for one in sources.named(name)
                if one.endswith(".xml")
            )
            own = "".join(
                _IGNORED.sub(" ", one)
                for one in texts
                if re.search(rf"""["']{re.escape(f"{package}.{name}".lstrip("."))}["']""", one)
            )
            parts = _STATEMENT_TAG.split(own)
            pairs = zip(map(_ID.search, parts[1::2]), parts[2::2], strict=True)
            found = {key[1]: text for key, text in pairs if key}
            return {
                key: _INCLUDE.sub(lambda part: found.get(part[1], " "), text) for key, text in found.items()
            }

        return self.session.memo(("mapper's statements", mapper.node.at), read, {})

    def _inherited(self, call: Call, target: Target) -> Value | None:
        actions = [action for pattern, action in _INHERITED if pattern.fullmatch(call.name)]
        bases = (
            (one for one in generics.library_bases(self.vm, target.cls) if type_name(one) in _BASES)
            if actions
            else ()
        )
        stored = next(
            (one for base in bases for one in generics.arguments_of(base)[_BASES[type_name(base)] :]), None
        )
        if stored is None:
            return None
        cls = base if isinstance(base := base_of(stored), Class) else None
        step, first = call.stands_for(call.tracer.add(step_on(cls, actions[0]))), call.spell(0)
        step.entity = (Marks(self.vm, cls).get("TableName").text("value") if cls else None) or step.entity
        if actions[0] in ("create", "update", "save"):
            step.values = {"*": first} if first else {}
        elif call.name.endswith("ById"):
            step.expression = f"id == {first}"
        if call.name.endswith(("ById", "One")) and step.kind == "read":
            return self.session.typed(stored)
        return list_of(self.session.typed(stored)) if "list" in call.name.lower() else unknown()
