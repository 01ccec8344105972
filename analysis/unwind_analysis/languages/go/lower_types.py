"""Lower Go's types and composite literals.

A type is lowered in two ways: to its zero value, and to the named type within it, without pointers or slices.
"""

import re
from abc import ABC

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.languages.go.names import EMBEDDED, METHODS, TYPE, UNDERLYING
from unwind_analysis.syntax import Lowering, children, first_child

_NUMBER_TYPE = re.compile(r"u?int(\d+|ptr)?|float\d+|complex\d+|byte|rune")
_LIST_TYPES = ("slice_type", "array_type", "implicit_length_array_type")
# A field with one of these tags is filled from the environment, a file or the command line.
_SETTING_TAG = re.compile(r'\b(env|envconfig|mapstructure|koanf|yaml|toml|ini|conf|long|default):"')


class TypeLowering(Lowering, ABC):
    def annotation(self, node: Node | None) -> ir.Node | None:
        if node is None:
            return None
        match node.type:
            case "type_identifier" | "identifier":
                return None if scalar_zero(self.text(node)) else ir.Name(TYPE + self.text(node))
            case "qualified_type":
                package = ir.Name(TYPE + self.field_text(node, "package"))
                return ir.Member(package, self.field_text(node, "name"))
            case "pointer_type" | "parenthesized_type":
                return self.annotation(first_child(node))
            case "generic_type":
                return self.annotation(node.child_by_field_name("type"))
            case "map_type":
                return self.annotation(node.child_by_field_name("value"))
            case "struct_type":
                return ir.Class(None, self.nest(node), self.site(node), ())
        return self.annotation(node.child_by_field_name("element")) if node.type in _LIST_TYPES else None

    def type_value(self, node: Node | None) -> ir.Node:
        return self.annotation(node) or ir.Opaque("its type is not known")

    def zero(self, node: Node | None) -> ir.Node:
        if node is None:
            return ir.Opaque("the code is incomplete")
        if node.type in _LIST_TYPES:
            return ir.ListOf(())
        if node.type == "map_type":
            return ir.MapOf(())
        if node.type in ("type_identifier", "qualified_type", "generic_type", "struct_type"):
            return scalar_zero(self.text(node)) or ir.Operator("zero", (self.type_value(node),))
        return ir.Literal(None)

    def type_body(self, node: Node) -> ir.Body:
        """Lower the declaration of a type, or a struct type without a name."""
        shape = node.child_by_field_name("type") or node
        if shape.type == "interface_type":
            methods = (self.field_text(one, "name") for one in children(shape))
            return ir.Body((_list_of_names(METHODS, [name for name in methods if name]),))
        if shape.type != "struct_type":
            return ir.Body((ir.Field(UNDERLYING, self.zero(shape), self.annotation(shape)),))
        fields: list[ir.Node] = []
        embedded: list[str] = []
        for declaration in children(first_child(shape)):
            kind = declaration.child_by_field_name("type")
            names = list(map(self.text, declaration.children_by_field_name("name")))
            if not names:
                names = [self.text(kind).partition("[")[0].rpartition(".")[2]]
                embedded += names
            fields += (
                ir.Field(name, self._unset_field(declaration, name), self.annotation(kind)) for name in names
            )
        return ir.Body((*fields, _list_of_names(EMBEDDED, embedded)))

    def on_composite_literal(self, node: Node) -> ir.Node:
        return self._composite(node, node.child_by_field_name("type"), node.child_by_field_name("body"))

    def _unset_field(self, declaration: Node, name: str) -> ir.Node:
        if self.text(declaration).startswith("*"):
            return ir.Literal(None)
        zero, tag = self.zero(declaration.child_by_field_name("type")), self.field_text(declaration, "tag")
        if not _SETTING_TAG.search(tag):
            return zero
        return ir.Operator("setting", (ir.Literal(name), zero, ir.Literal(tag)))

    def _composite(self, node: Node, kind: Node | None, body: Node | None) -> ir.Node:
        while kind is not None and kind.type == "pointer_type":
            kind = first_child(kind)
        if kind is not None and kind.type in _LIST_TYPES:
            element = kind.child_by_field_name("element")
            return ir.ListOf(tuple(self._element(_value_of(one), element) for one in children(body)))
        if kind is not None and kind.type == "map_type":
            value = kind.child_by_field_name("value")
            pairs = (
                ir.Pair(self._element(first_child(one), None), self._element(_value_of(one), value))
                for one in children(body)
            )
            return ir.MapOf(tuple(pairs))
        return self._construction(node, self.type_value(kind), body)

    def _element(self, node: Node | None, kind: Node | None) -> ir.Node:
        inner = first_child(node)
        if inner is None or inner.type != "literal_value":
            return self.lower(inner)
        return self._composite(inner, kind, inner)

    def _construction(self, node: Node, kind: ir.Node, body: Node | None) -> ir.Node:
        """Lower the literal of a named type. Only evaluation shows if it is a struct, a slice or a map."""
        arguments: list[ir.Node] = []
        for element in children(body):
            inner = first_child(_value_of(element))
            if inner is not None and inner.type == "literal_value":
                value = self._construction(inner, ir.Operator("element type", (kind,)), inner)
            else:
                value = self.lower(inner)
            if element.type == "keyed_element":
                value = ir.Pair(ir.Literal(self.text(first_child(element)).strip('"`')), value)
            arguments.append(value)
        call = self.call(node, kind, tuple(arguments))
        call.constructs = True
        return call


def scalar_zero(type_name: str) -> ir.Literal | None:
    """Return the zero value of a type that the language itself declares."""
    if type_name in ("any", "error"):
        return ir.Literal(None)
    if type_name in ("string", "bool"):
        return ir.Literal("" if type_name == "string" else False)
    return ir.Literal(0) if _NUMBER_TYPE.fullmatch(type_name) else None


def _value_of(element: Node) -> Node | None:
    return element.child_by_field_name("value") if element.type == "keyed_element" else element


def _list_of_names(slot: str, names: list[str]) -> ir.Node:
    return ir.Assign(ir.Name(slot, ir.Binding.BLOCK), ir.ListOf(tuple(map(ir.Literal, names))))
