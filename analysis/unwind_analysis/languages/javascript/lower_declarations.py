"""Lower JavaScript's bodies and what they declare: variables, functions, classes and enums."""

import re

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.languages.javascript import types
from unwind_analysis.languages.javascript.lower_modules import (
    ModuleLowering,
    as_import,
    declared_names,
    module_order,
)
from unwind_analysis.languages.javascript.lower_types import DECLARED_TYPES, is_optional, is_type
from unwind_analysis.syntax import children, first_child

# Compilers define these at the top of a file. The built-in of the same name does the same more simply.
COMPILER_HELPERS = frozenset(
    {
        "__importDefault",
        "__importStar",
        "__decorate",
        "__metadata",
        "__param",
        "__exportStar",
        "_interopRequireDefault",
    }
)
_CLASS_TYPES = ("class", "class_declaration", "abstract_class_declaration")
_DECLARED_TYPES = ("function_declaration", "generator_function_declaration", *_CLASS_TYPES[1:])
_READS_ARGUMENTS = re.compile(r"[(,.]\s*arguments\b|\barguments(\[|\.length)")
_CLASS = ir.Name(ir.OWNER)
_PRIVATE = ir.Declaration((), frozenset({"private"}))
# The type of a handler says what its first parameter has.
_HANDLER_TYPE = re.compile(r":\s*(\w+\.)?RequestHandler<")


class JavaScriptLowering(ModuleLowering):
    def lower_body(self, node: Node) -> ir.Body:
        if not self.key:
            statements = self.hoisted_block(children(node))
            # Imports and the names of exports are in place before the first line runs.
            return ir.Body(tuple(sorted(statements, key=module_order)))
        if is_type(node):
            return self.type_body(node)
        if node.type == "decorator" and node.parent:
            listed = (self.lower(first_child(one)) for one in node.parent.children_by_field_name("decorator"))
            return ir.Body((ir.Jump(ir.Exit.RETURN, ir.ListOf(tuple(listed))),))
        if node.type in ("call_expression", "object"):
            self.is_schema = True
            return ir.Body((ir.Jump(ir.Exit.RETURN, self.lower(node)),))
        if node.type in _CLASS_TYPES:
            return ir.Body(self._class_members(node))
        return self._function_body(node)

    def statement(self, node: Node) -> ir.Block:
        match node.type:
            case "lexical_declaration" | "variable_declaration":
                binding = ir.Binding.BLOCK if node.type == "lexical_declaration" else ir.Binding.FUNCTION
                return tuple(one for part in children(node) for one in self._declarator(part, binding))
            case "import_statement":
                return self.lower_import(node)
            case "export_statement":
                return self.lower_export(node)
            case "expression_statement" if (inner := first_child(node)) and inner.type == "internal_module":
                return self.statement(inner)
            case kind if kind in (*_DECLARED_TYPES, "enum_declaration", "internal_module"):
                name = self.field_text(node, "name")
                target = ir.Name(name, ir.Binding.BLOCK)
                return () if name in COMPILER_HELPERS else (ir.Assign(target, self.lower(node)),)
            case kind if kind in DECLARED_TYPES:
                return (self.type_declaration(node),)
            case "ambient_declaration":
                return ()
        return (self.lower(node),)

    def on_class(self, node: Node) -> ir.Node:
        bases: list[ir.Node] = []
        extends = None
        for heritage in (child for child in node.named_children if child.type == "class_heritage"):
            clause = first_child(heritage)
            if clause and clause.type != "implements_clause":
                bases.append(self.lower(clause.child_by_field_name("value") or clause))
                extends = clause
        name = self.field_text(node, "name") or None
        cls = ir.Class(
            name, self.nest(node), self.site(node), tuple(bases), self.class_options(node, extends)
        )
        lowered: ir.Node = cls
        written: ir.Block = ()
        holder = node.parent if node.parent and node.parent.type == "export_statement" else None
        outer = holder.children_by_field_name("decorator") if holder else []
        for decorator in reversed(outer + node.children_by_field_name("decorator")):
            lowered = self.decorate(first_child(decorator), lowered)
            written = (lowered.decorator, *written) if isinstance(lowered, ir.Decorate) else written
        cls.decorators = ir.ListOf(written) if written else None
        return lowered

    on_class_declaration = on_abstract_class_declaration = on_class

    def on_enum_declaration(self, node: Node) -> ir.Node:
        entries: list[ir.Pair] = []
        following: ir.Node = ir.Literal(0)
        for member in children(node.child_by_field_name("body")):
            key = self.property_key(member.child_by_field_name("name") or member)
            value = self.optional_field(member, "value") or following
            entries.append(ir.Pair(key, value))
            number = value.value if isinstance(value, ir.Literal) else None
            following = (
                ir.Literal(number + 1) if type(number) is int else ir.Operator("+", (value, ir.Literal(1)))
            )
        return ir.MapOf(tuple(entries))

    def on_internal_module(self, node: Node) -> ir.Node:
        statements = self.hoisted_block(children(node.child_by_field_name("body")))
        exports = [one for one in statements if isinstance(one, ir.Export) and one.name]
        offered = {one.name: one.value for one in exports} | {
            name: ir.Name(name)
            for one in statements
            for name in declared_names(one)
            if name.startswith(types.PREFIX)
        }
        namespace = ir.MapOf(tuple(ir.Pair(ir.Literal(name), value) for name, value in offered.items()))
        return ir.Scoped((*(one for one in statements if not isinstance(one, ir.Export)), namespace))

    def _function_body(self, node: Node) -> ir.Body:
        single = node.child_by_field_name("parameter")
        declared = [single] if single else children(node.child_by_field_name("parameters"))
        declared = [one for one in declared if self.field_text(one, "pattern") != "this"]
        parameters = tuple(map(self._parameter, declared))
        holder = node.parent.child_by_field_name("type") if node.parent and parameters else None
        if holder and not parameters[0].full_type and _HANDLER_TYPE.match(self.text(holder)):
            parameters[0].full_type = self.full_type(holder)
        # `constructor(private app)` also sets `this.app`.
        properties = tuple(
            ir.Assign(ir.Member(ir.Name(ir.THIS), parameter.name), ir.Name(parameter.name))
            for one, parameter in zip(declared, parameters, strict=True)
            if parameter.name and any(c.type in ("accessibility_modifier", "readonly") for c in one.children)
        )
        body = node.child_by_field_name("body")
        if node.type != "arrow_function" and _READS_ARGUMENTS.search(self.text(body)):
            every = ir.Name("arguments", ir.Binding.BLOCK)
            parameters += (ir.Parameter(None, every, ir.Passing.ALL, ir.ListOf(())),)
        if body and body.type == "statement_block":
            statements = self.hoisted_block(children(body))
        else:
            statements = (
                ir.Jump(
                    ir.Exit.RETURN, self.lower(body), self.site(body.prev_sibling or node if body else node)
                ),
            )
        returns = self.annotation(node.child_by_field_name("return_type"))
        is_generator = any(child.type == "*" for child in node.children)
        full_type = self.full_type(node.child_by_field_name("return_type"))
        return ir.Body(properties + statements, parameters, returns, is_generator, full_type=full_type)

    def _parameter(self, node: Node) -> ir.Parameter:
        part = self.part(ir.Literal(0), node.child_by_field_name("pattern") or node, ir.Binding.BLOCK)
        return ir.Parameter(
            part.target.name if isinstance(part.target, ir.Name) else None,
            part.target,
            ir.Passing.REST if part.key is None else ir.Passing.POSITIONAL,
            part.default or self.optional_field(node, "value"),
            self.annotation(node.child_by_field_name("type")),
            self.full_type(node.child_by_field_name("type"), is_optional=is_optional(node)),
            self.site(node.child_by_field_name("pattern") or node),
            self._decorators(node),
        )

    def _decorators(self, node: Node) -> ir.Node | None:
        """Those of a field or a parameter only describe data, so they are a body of their own."""
        first = node.child_by_field_name("decorator")
        return ir.Deferred(self.nest(first), self.site(first)) if first else None

    def _field(self, member: Node, name: Node | None, value: ir.Node | None) -> ir.Field:
        written = member if member.type == "abstract_method_signature" else member.child_by_field_name("type")
        access = (self.text(one) for one in member.children if one.type == "accessibility_modifier")
        return ir.Field(
            self.text(name).strip("'\""),
            value,
            self.annotation(written),
            None if next(access, "public") == "public" else _PRIVATE,
            self.full_type(written, is_optional=is_optional(member)),
            self.site(name or member),
            self._decorators(member),
        )

    def _public_parameters(self, constructor: Node) -> ir.Block:
        return tuple(
            self._field(one, one.child_by_field_name("pattern"), None)
            for one in children(constructor.child_by_field_name("parameters"))
            if any(self.text(word) == "public" for word in one.children)
        )

    def _declarator(self, node: Node, binding: ir.Binding) -> ir.Block:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if self.text(name) in COMPILER_HELPERS:
            return ()
        target = self.pattern(name, binding)
        lowered = self.named(self.lower(value), target) if value else ir.Literal(None)
        if not self.key and (imported := as_import(target, lowered)):
            return (imported,)
        written = node.child_by_field_name("type")
        return (ir.Assign(target, lowered, self.annotation(written), full_type=self.full_type(written)),)

    def _class_members(self, node: Node) -> ir.Block:
        methods: list[ir.Node] = []
        rest: list[ir.Node] = [ir.Assign(ir.Name(ir.THIS, ir.Binding.BLOCK), _CLASS)]
        decorators: list[Node] = []
        for member in children(node.child_by_field_name("body")):
            name = self.field_text(member, "name") or self.field_text(member, "property")
            target = ir.Name(name.strip("'\""), ir.Binding.BLOCK)
            if member.type == "decorator":
                decorators.append(member)
                continue
            keywords = {child.type for child in member.children}
            if member.type == "method_definition" and "set" not in keywords:
                method = self.lower(member)
                written: ir.Block = ()
                methods.append(ir.Assign(target, method))
                for decorator in reversed(decorators + member.children_by_field_name("decorator")):
                    descriptor = ir.MapOf((ir.Pair(ir.Literal("value"), ir.Name(target.name)),))
                    arguments = (_CLASS, ir.Literal(target.name), descriptor)
                    applied = self.lower(first_child(decorator))
                    if isinstance(applied, ir.Call):
                        applied.decorates = True
                    rest.append(self.call(decorator, applied, arguments))
                    written = (applied, *written)
                if written and isinstance(method, ir.Function):
                    method.decorators = ir.ListOf(written)
                rest += self._public_parameters(member) if name == "constructor" else ()
            elif member.type == "abstract_method_signature":
                rest.append(self._field(member, member.child_by_field_name("name"), None))
            elif member.type == "class_static_block":
                rest.append(self.field(member, "body"))
            elif member.type.endswith("field_definition"):
                value = self.optional_field(member, "value")
                value = value and self.named(value, target)
                if "static" not in keywords:
                    key = member.child_by_field_name("name") or member.child_by_field_name("property")
                    rest.append(self._field(member, key, value))
                elif value:
                    rest.append(ir.Assign(target, value))
            decorators = []
        return (*methods, *rest)
