"""Lower JavaScript's expressions and patterns. `await` and parentheses leave no trace."""

import re
from abc import ABC

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.languages.javascript.lower_types import TypeLowering
from unwind_analysis.languages.javascript.schema_syntax import is_schema_call, is_schema_object, label_of
from unwind_analysis.syntax import children, first_child

_ESCAPE = re.compile(r"\\(?:u\{(\w{1,6})\}|u(\w{4})|x(\w\w)|(\r\n|[\s\S]))")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "0": " ", "\n": "", "\r\n": ""}
_LOGICAL = {"&&": "and", "||": "or", "??": "??"}
_DROPS_VALUE = ("expression_statement", "for_statement", "sequence_expression")
_COMPARISONS = {"===": "===", "!==": "===", "==": "loosely ==", "!=": "loosely =="}
_CHECK = re.compile(rb"(\w+\.)?check\(")
_SQL = re.compile(r"`\s*(select|insert|update|delete|with|truncate|begin|commit)\b", re.IGNORECASE)


class ExpressionLowering(TypeLowering, ABC):
    # Whether this body is a schema, so that its parts are not deferred again.
    is_schema = False

    def on_identifier(self, node: Node) -> ir.Node:
        return ir.Name(self.text(node))

    on_shorthand_property_identifier = on_type_identifier = on_import = on_meta_property = on_identifier

    def on_this(self, node: Node) -> ir.Node:
        return ir.Name(ir.THIS)

    def on_super(self, node: Node) -> ir.Node:
        return ir.Super()

    def on_true(self, node: Node) -> ir.Node:
        return ir.Literal(node.type == "true")

    on_false = on_true

    def on_null(self, node: Node) -> ir.Node:
        return ir.Literal(None, self.site(node))

    def on_undefined(self, node: Node) -> ir.Node:
        return ir.Literal(None)

    def on_number(self, node: Node) -> ir.Node:
        for parse in (lambda text: int(text, 0), float):
            try:
                return ir.Literal(parse(self.text(node)))
            except ValueError:
                continue
        return ir.Opaque("it is computed at run time")

    def on_string(self, node: Node) -> ir.Node:
        if node.has_error:
            return ir.Opaque("the code has a syntax error")
        return ir.Literal(self.string_value(node), self.site(node))

    def on_template_string(self, node: Node) -> ir.Node:
        at = self.site(node)
        parts = [
            self.lower(first_child(part))
            if part.type == "template_substitution"
            else ir.Literal(_unescape(self.text(part)), at)
            for part in children(node)
        ]
        is_plain = len(parts) == 1 and children(node)[0].type == "string_fragment"
        return parts[0] if is_plain else ir.Template(tuple(parts))

    def on_regex(self, node: Node) -> ir.Node:
        parts = (self.field_text(node, "pattern"), self.field_text(node, "flags"))
        return ir.Operator("regex", tuple(map(ir.Literal, parts)))

    def on_parenthesized_expression(self, node: Node) -> ir.Node:
        return self.lower(first_child(node))

    on_non_null_expression = on_parenthesized_expression
    on_instantiation_expression = on_computed_property_name = on_parenthesized_expression

    def on_as_expression(self, node: Node) -> ir.Node:
        parts = children(node)
        return self._cast(self.lower(parts[0]), parts[1] if len(parts) > 1 else None)

    on_satisfies_expression = on_as_expression

    def on_type_assertion(self, node: Node) -> ir.Node:
        return self._cast(self.lower(children(node)[-1]), first_child(first_child(node)))

    def on_await_expression(self, node: Node) -> ir.Node:
        awaited = self.lower(first_child(node))
        if isinstance(awaited, ir.Call):
            awaited.awaited = True
        return awaited

    def on_yield_expression(self, node: Node) -> ir.Node:
        value = self.lower(first_child(node))
        return ir.Yield(ir.Spread(value) if any(child.type == "*" for child in node.children) else value)

    def on_sequence_expression(self, node: Node) -> ir.Node:
        parts = [self.lower(part) for part in children(node)]
        # Compilers write `(0, module.f)(…)` to call without a receiver.
        parts = [part for part in parts[:-1] if not isinstance(part, ir.Literal)] + parts[-1:]
        return parts[0] if len(parts) == 1 else ir.Scoped(tuple(parts))

    def on_member_expression(self, node: Node) -> ir.Node:
        return ir.Member(self.field(node, "object"), self.field_text(node, "property"))

    def on_nested_type_identifier(self, node: Node) -> ir.Node:
        return ir.Member(self.field(node, "module"), self.field_text(node, "name"))

    def on_subscript_expression(self, node: Node) -> ir.Node:
        return ir.Index(self.field(node, "object"), self.field(node, "index"))

    def on_spread_element(self, node: Node) -> ir.Node:
        return ir.Spread(self.lower(first_child(node)))

    def on_call_expression(self, node: Node) -> ir.Node:
        arguments = node.child_by_field_name("arguments")
        if arguments is None or arguments.type != "arguments":
            return ir.Opaque("it is a tagged template", arguments and self._tagged_sql(node, arguments))
        if not self.is_schema and is_schema_call(node, self.source):
            return ir.Deferred(self.nest(node), self.site(node), label_of(node, self.source))
        callee = self.field(node, "function")
        if isinstance(callee, ir.Super):
            callee = ir.Member(callee, "constructor")
        elif isinstance(callee, ir.Member) and isinstance(callee.owner, ir.Call):
            callee.owner.awaited |= callee.name in ("then", "catch")
        call = self.call(node, callee, tuple(map(self.lower, children(arguments))))
        # The grammar reads `await f<T>(…)` as a call of `await f`.
        call.awaited = node.children[0].type == "await_expression"
        call.type_arguments = self.full_type(node.child_by_field_name("type_arguments"))
        return call

    def _tagged_sql(self, node: Node, template: Node) -> ir.Call | None:
        """A tag is called with the texts, and then with what stands between them."""
        holder = node.parent and node.parent.parent
        is_check = holder is not None and _CHECK.match(self.source, holder.start_byte)
        if not (self.key and (is_check or _SQL.match(self.text(template)))):
            return None
        at, tag = self.site(node), self.field(node, "function")
        texts, values = [""], []
        for part in children(template):
            if part.type == "template_substitution":
                values.append(self.lower(first_child(part)))
                texts.append("")
            else:
                texts[-1] += _unescape(self.text(part))
        return ir.Call(tag, (ir.ListOf(tuple(map(ir.Literal, texts))), *values), at)

    def on_new_expression(self, node: Node) -> ir.Node:
        callee = self.field(node, "constructor")
        arguments = tuple(map(self.lower, children(node.child_by_field_name("arguments"))))
        call = self.call(node, callee, arguments)
        call.constructs = True
        call.type_arguments = self.full_type(node.child_by_field_name("type_arguments"))
        return call

    def on_array(self, node: Node) -> ir.Node:
        return ir.ListOf(tuple(map(self.lower, children(node))))

    def on_object(self, node: Node) -> ir.Node:
        if not self.is_schema and is_schema_object(node, self.source):
            return ir.Deferred(self.nest(node), self.site(node))
        return ir.MapOf(tuple(map(self._entry, children(node))))

    def on_unary_expression(self, node: Node) -> ir.Node:
        operator, operand = self.field_text(node, "operator"), self.field(node, "argument")
        if operator == "void":
            if isinstance(operand, ir.Call):
                operand.is_statement = True
            return ir.Scoped((operand, ir.Literal(None)))
        if operator == "delete":
            return ir.deletion(operand)
        if operator == "-":
            return ir.Operator("-", (ir.Literal(0), operand))
        return ir.Operator("not" if operator == "!" else operator, (operand,))

    def on_binary_expression(self, node: Node) -> ir.Node:
        operator = self.field_text(node, "operator")
        left, right = self.field(node, "left"), self.field(node, "right")
        if operator in _LOGICAL:
            return ir.Logical(_LOGICAL[operator], left, right, self.field_site(node, "left"))
        if operator not in _COMPARISONS:
            return ir.Operator(operator, (left, right))
        is_entry_test = {ir.label(left), ir.label(right)} == {"require.main", "module"}
        comparison = _COMPARISONS[operator]
        if comparison == "===" and ir.Literal(None) in (left, right):
            comparison = "=== undefined"
        test = ir.Name(ir.IS_ENTRY) if is_entry_test else ir.Operator(comparison, (left, right))
        return ir.Operator("not", (test,)) if operator[0] == "!" else test

    def on_ternary_expression(self, node: Node) -> ir.Node:
        parts = (self.field(node, name) for name in ("condition", "consequence", "alternative"))
        test, then, otherwise = parts
        return ir.Ternary(test, then, otherwise, self.field_site(node, "condition"))

    def on_assignment_expression(self, node: Node) -> ir.Node:
        target = self.pattern(node.child_by_field_name("left"), ir.Binding.NEAREST)
        exports = not self.key and self.field_text(node, "left").startswith(("exports.", "module.exports"))
        at = self.field_site(node, "left") if exports else None
        return ir.Assign(target, self.named(self.field(node, "right"), target), at=at)

    def on_augmented_assignment_expression(self, node: Node) -> ir.Node:
        operator = self.field_text(node, "operator")[:-1]
        target, value = self.field(node, "left"), self.field(node, "right")
        if operator in _LOGICAL:
            return ir.Assign(target, ir.Logical(_LOGICAL[operator], target, value, self.site(node)))
        return ir.Assign(target, ir.Operator(operator, (target, value)))

    def on_update_expression(self, node: Node) -> ir.Node:
        target = self.field(node, "argument")
        operator = self.field_text(node, "operator")[:1]
        step = ir.Assign(target, ir.Operator(operator, (target, ir.Literal(1))))
        is_read = node.parent is not None and node.parent.type not in _DROPS_VALUE
        if is_read and node.children[0].is_named:
            # `i++` gives the value from before the step.
            return ir.Operator("-" if operator == "+" else "+", (step, ir.Literal(1)))
        return step

    def on_function_expression(self, node: Node) -> ir.Node:
        flavor = ir.Flavor.LEXICAL if node.type == "arrow_function" else ir.Flavor.PLAIN
        if node.type == "method_definition" and any(child.type == "get" for child in node.children):
            flavor = ir.Flavor.GETTER
        parameters = node.child_by_field_name("parameters")
        arity = len(children(parameters)) if parameters else 1
        name = self.field_text(node, "name").strip("'\"") or None
        return ir.Function(name, self.nest(node), self.site(node), arity, flavor)

    on_arrow_function = on_generator_function = on_method_definition = on_function_expression
    on_function_declaration = on_generator_function_declaration = on_function_expression

    def named(self, value: ir.Node, target: ir.Node) -> ir.Node:
        """Give an anonymous function or class the name that it is bound to, even through one wrapper."""
        inner = value.arguments[0] if isinstance(value, ir.Call) and len(value.arguments) == 1 else value
        name = target.name if isinstance(target, ir.Name | ir.Member) else None
        if isinstance(inner, ir.Function | ir.Class) and inner.name is None and name != "exports":
            inner.name = name
        return value

    def pattern(self, node: Node | None, binding: ir.Binding) -> ir.Node:
        if node is None:
            return ir.Opaque("the code is incomplete")
        if node.type in ("identifier", "shorthand_property_identifier_pattern"):
            return ir.Name(self.text(node), binding)
        if node.type == "object_pattern":
            return ir.Unpack(tuple(self._keyed_part(part, binding) for part in children(node)), False)
        if node.type != "array_pattern":
            return self.lower(node)
        parts: list[ir.Part] = []
        for before, part in zip(node.children, node.children[1:], strict=False):
            if part.type == "," and before.type in "[,":
                parts.append(ir.Part(ir.Literal(len(parts)), ir.Opaque("it is skipped")))
            elif part.is_named and not part.is_extra:
                parts.append(self.part(ir.Literal(len(parts)), part, binding))
        return ir.Unpack(tuple(parts), True)

    def part(self, key: ir.Node, node: Node | None, binding: ir.Binding) -> ir.Part:
        if node and node.type == "rest_pattern":
            return ir.Part(None, self.pattern(first_child(node), binding))
        if node and node.type in ("assignment_pattern", "object_assignment_pattern"):
            return ir.Part(
                key, self.pattern(node.child_by_field_name("left"), binding), self.field(node, "right")
            )
        return ir.Part(key, self.pattern(node, binding))

    def property_key(self, node: Node | None) -> ir.Node:
        is_name = node is not None and node.type.endswith("property_identifier")
        return ir.Literal(self.text(node), self.site(node)) if node and is_name else self.lower(node)

    def annotation(self, node: Node | None) -> ir.Node | None:
        """Lower a type to the expression that names its class: `Promise<Router[] | null>` gives `Router`."""
        if node is None:
            return None
        if node.type in ("type_identifier", "nested_type_identifier"):
            return self.lower(node)
        if node.type == "generic_type":
            is_holder = self.field_text(node, "name") in ("Promise", "Array", "ReadonlyArray", "Readonly")
            return self.annotation(node.child_by_field_name("type_arguments" if is_holder else "name"))
        is_wrapper = node.type in ("type_annotation", "type_arguments", "array_type", "union_type")
        return self.annotation(first_child(node)) if is_wrapper else None

    def string_value(self, node: Node | None) -> str:
        return _unescape(self.text(node)[1:-1])

    def field_site(self, node: Node, name: str) -> ir.Site:
        child = node.child_by_field_name(name) or node
        inner = first_child(child) if child.type == "parenthesized_expression" else None
        return self.site(inner or child)

    def _cast(self, value: ir.Node, written: Node | None) -> ir.Node:
        """Only what may hold a request's data keeps its type."""
        is_data = self.key and isinstance(value, ir.Name | ir.Member | ir.Index | ir.Call | ir.MapOf)
        declared = (
            self.full_type(written) if is_data and self.text(written) not in ("any", "unknown") else None
        )
        return ir.Cast(value, declared) if declared else value

    def _entry(self, node: Node) -> ir.Pair:
        if node.type == "pair":
            key, value = self.property_key(node.child_by_field_name("key")), self.field(node, "value")
            name = ir.Name(str(key.value)) if isinstance(key, ir.Literal) and not key.at else key
            return ir.Pair(key, self.named(value, name))
        if node.type == "method_definition":
            return ir.Pair(self.property_key(node.child_by_field_name("name")), self.lower(node))
        if node.type == "shorthand_property_identifier":
            return ir.Pair(ir.Literal(self.text(node)), self.lower(node))
        return ir.Pair(None, self.lower(first_child(node) if node.type == "spread_element" else node))

    def _keyed_part(self, node: Node, binding: ir.Binding) -> ir.Part:
        if node.type == "pair_pattern":
            key = self.property_key(node.child_by_field_name("key"))
            return self.part(key, node.child_by_field_name("value"), binding)
        return self.part(ir.Literal(self.text(node.child_by_field_name("left") or node)), node, binding)


def _unescape(text: str) -> str:
    return _ESCAPE.sub(_unescape_one, text).replace("\0", " ")


def _unescape_one(match: re.Match[str]) -> str:
    if single := match.group(4):
        return _ESCAPED.get(single, single)
    try:
        return chr(int(next(filter(None, match.groups())), 16)).encode(errors="replace").decode()
    except ValueError:
        return match.group()
