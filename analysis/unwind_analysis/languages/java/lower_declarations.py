"""Lower Java's files and classes. A class's body is a list of fields, which may hold methods or classes."""

from collections.abc import Iterator

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.evaluate.reflection import ANNOTATION, CONSTANT, ENUM, INTERFACE, METHOD, RECORD
from unwind_analysis.languages.java.lower_expressions import CONSTRUCTOR
from unwind_analysis.languages.java.lower_statements import StatementLowering
from unwind_analysis.syntax import children, first_child

PACKAGE = "package"

_CLASS_KINDS: dict[str, tuple[str, ...]] = {
    "class_declaration": (),
    "record_declaration": (RECORD,),
    "enum_declaration": (ENUM,),
    "interface_declaration": (INTERFACE, "abstract"),
    "annotation_type_declaration": (ANNOTATION, "abstract"),
}
_BASE_LISTS = ("super_interfaces", "extends_interfaces")
_PARAMETERS = ("formal_parameter", "spread_parameter", "identifier")


class JavaLowering(StatementLowering):
    def lower_body(self, node: Node) -> ir.Body:
        if not self.key:
            return ir.Body(tuple(one for child in _mended(node) for one in self._top_level(child)))
        body = node.child_by_field_name("body")
        if node.type in _CLASS_KINDS or node.type == "class_body":
            return self._class_body(node, body or node)
        # A method without a body is nested as its semicolon.
        parameters = tuple(map(self._parameter, _parameters((node.type == ";" and node.parent) or node)))
        result = self.full_type(((node.type == ";" and node.parent) or node).child_by_field_name("type"))
        if body and body.type not in ("block", "constructor_body"):
            return ir.Body((ir.Jump(ir.Exit.RETURN, self.lower(body)),), parameters)
        if body is None:
            return ir.Body(
                (ir.Jump(ir.Exit.RETURN, ir.Opaque("its method is abstract")),), parameters, full_type=result
            )
        return ir.Body(
            self.block(children(body)), parameters, self.optional_field(node, "type"), full_type=result
        )

    def on_class_declaration(self, node: Node) -> ir.Node:
        name = self.field_text(node, "name")
        return ir.Assign(ir.Name(name, ir.Binding.BLOCK), self._class(node))

    def on_annotation(self, node: Node) -> ir.Node:
        """As another annotation's argument, it is the map of its own."""
        return ir.MapOf(self._attributes(node))

    on_marker_annotation = on_annotation

    def _top_level(self, node: Node) -> Iterator[ir.Node]:
        if node.type in _CLASS_KINDS:
            yield self.on_class_declaration(node)
        elif node.type in ("package_declaration", "import_declaration"):
            parts = {child.type: child for child in node.children}
            name = "".join(self.text(parts.get("scoped_identifier") or parts.get("identifier")).split())
            if PACKAGE in parts:
                yield ir.Import(name, (), PACKAGE)
            elif "asterisk" in parts:
                yield ir.Import(name, ())
            else:
                owner, _, member = name.rpartition(".")
                yield ir.Import(owner, (ir.Imported(member, member),))

    def _class_body(self, node: Node, body: Node) -> ir.Body:
        """Its parameters are the class's type variables, and its full type lists the bases with their own."""
        variables = self._type_variables(node)
        components = (
            self._field(one, one, None, self._declaration(one, RECORD)) for one in _parameters(node)
        )
        members = (one for child in _mended(body) for one in self._member(child, set(variables)))
        return ir.Body(
            (*components, *members),
            tuple(ir.Parameter(name, ir.Name(name)) for name in variables),
            full_type=ir.ListOf(tuple(filter(None, map(self.full_type, _bases(node))))),
        )

    def _field(self, node: Node, named: Node, value: ir.Node | None, declaration: ir.Declaration) -> ir.Field:
        declared = node.child_by_field_name("type")
        name, at = self.field_text(named, "name"), self.site(named)
        return ir.Field(name, value, self.lower(declared), declaration, self.full_type(declared), at)

    def _class(self, node: Node) -> ir.Class:
        # The modifier `extends` says that the first base is a class.
        superclass = children(node.child_by_field_name("superclass"))
        bases = tuple(map(self.lower, _bases(node)))
        declaration = self._declaration(node, *_CLASS_KINDS[node.type], *(["extends"] if superclass else []))
        return ir.Class(
            self.field_text(node, "name"), self.nest(node), self.site(node), bases, declaration=declaration
        )

    def _member(self, node: Node, variables: set[str]) -> Iterator[ir.Field]:
        name = self.field_text(node, "name")
        match node.type:
            case "method_declaration" | "constructor_declaration":
                yield self._method(node, name, variables | set(self._type_variables(node)))
            case "field_declaration" | "constant_declaration":
                implied = ["static"] if node.type == "constant_declaration" else []
                declaration = self._declaration(node, *implied)
                for one in node.children_by_field_name("declarator"):
                    yield self._field(node, one, self.optional_field(one, "value"), declaration)
            case "annotation_type_element_declaration":
                yield ir.Field(name, self.optional_field(node, "value"), None, self._declaration(node))
            case "enum_constant":
                made = self.call(node, ir.Name(ir.OWNER), self.arguments(node))
                yield ir.Field(name, made, None, self._declaration(node, "static", CONSTANT))
            case kind if kind in _CLASS_KINDS:
                yield ir.Field(name, self._class(node), None, ir.Declaration((), frozenset({"static"})))

    def _method(self, node: Node, name: str, variables: set[str]) -> ir.Field:
        is_constructor, has_body = node.type == "constructor_declaration", node.child_by_field_name("body")
        declaration = self._declaration(node, METHOD, *([] if has_body else ["abstract"]))
        declaration.parameters = tuple(
            # Only a constructor's parameters are filled at start-up, so only their annotations are kept.
            ir.Field(
                "",
                None,
                self._parameter_type(one, variables),
                self._declaration(one) if is_constructor else None,
            )
            for one in _parameters(node)
        )
        name = CONSTRUCTOR if is_constructor else name
        flavor = ir.Flavor.STATIC if "static" in declaration.modifiers else ir.Flavor.PLAIN
        # Nested whole, a method without a body would hold its own annotations.
        key = self.nest(node if has_body else node.children[-1])
        function = ir.Function(name, key, self.site(node), len(declaration.parameters), flavor)
        result = self.full_type(node.child_by_field_name("type"))
        return ir.Field(name, function, self.optional_field(node, "type"), declaration, result, function.at)

    def _parameter_type(self, node: Node, variables: set[str]) -> ir.Node | None:
        if node.type == "spread_parameter":
            return ir.ListOf(())
        return None if self.field_text(node, "type") in variables else self.field(node, "type")

    def _parameter(self, node: Node) -> ir.Parameter:
        is_rest = node.type == "spread_parameter"
        target = self.local((children(node)[-1] if is_rest else node).child_by_field_name("name") or node)
        passing = ir.Passing.REST if is_rest else ir.Passing.POSITIONAL
        declared, full_type = (
            self.optional_field(node, "type"),
            self.full_type(node.child_by_field_name("type")),
        )
        marks = self._declaration(node)
        return ir.Parameter(target.name, target, passing, None, declared, full_type, self.site(node), marks)

    def _declaration(self, node: Node, *implied: str) -> ir.Declaration:
        first = node.child(0) if node.child_count else None
        annotations, modifiers = [], set(implied)
        for one in first.children if first and first.type == "modifiers" else ():
            if one.type.endswith("annotation"):
                annotations.append(self.call(one, self.field(one, "name"), self._attributes(one)))
                annotations[-1].decorates = True
            elif not one.is_named:
                modifiers.add(one.type)
        return ir.Declaration(tuple(annotations), frozenset(modifiers))

    def _attributes(self, annotation: Node) -> tuple[ir.Pair, ...]:
        return tuple(
            ir.Pair(ir.Literal(self.field_text(one, "key")), self.field(one, "value"))
            if one.type == "element_value_pair"
            else ir.Pair(ir.Literal("value"), self.lower(one))
            for one in children(annotation.child_by_field_name("arguments"))
        )

    def _type_variables(self, node: Node) -> list[str]:
        return [self.text(first_child(one)) for one in children(node.child_by_field_name("type_parameters"))]


def _mended(node: Node) -> Iterator[Node]:
    """Yield the declarations in a body, with those that error recovery put into an error node."""
    pending = children(node)[::-1]
    while pending:
        child = pending.pop()
        if child.is_error or child.type == "enum_body_declarations":
            pending += children(child)[::-1]
        else:
            yield child


def _bases(cls: Node) -> list[Node]:
    lists = (first_child(child) for child in cls.children if child.type in _BASE_LISTS)
    return [
        *children(cls.child_by_field_name("superclass")),
        *(base for one in lists for base in children(one)),
    ]


def _parameters(function: Node) -> list[Node]:
    given = function.child_by_field_name("parameters")
    listed = [given] if given and given.type == "identifier" else children(given)
    return [one for one in listed if one.type in _PARAMETERS]
