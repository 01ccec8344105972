"""Lower Python's bodies, statements and imports."""

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.languages.python.lower_expressions import ExpressionLowering
from unwind_analysis.limits import MAX_SYNTAX_DEPTH
from unwind_analysis.syntax import children, first_child

# It is set where the block of a `with` starts and ends, to a flag with the site of the manager's call.
WITH = "<with>"

_SUBJECT = "<subject>"
_EXITS = ("sys.exit", "exit", "os._exit")


class PythonLowering(ExpressionLowering):
    _is_class = False

    def lower_body(self, node: Node) -> ir.Body:
        if not self.key:
            return ir.Body(self.block(children(node)))
        self._is_class = node.type == "class_definition"
        parameters = self._parameters(node.child_by_field_name("parameters"))
        if node.type == "lambda":
            return ir.Body((ir.Jump(ir.Exit.RETURN, self.field(node, "body")),), parameters)
        statements = self._suite(node)
        returns = self.annotation(node.child_by_field_name("return_type"))
        full_type = self.optional_field(node, "return_type")
        return ir.Body(statements, parameters, returns, self.has_yield, full_type=full_type)

    def statement(self, node: Node) -> ir.Block:
        match node.type:
            case "string" | "pass_statement" | "assert_statement" | "future_import_statement":
                return ()
            case "expression_statement" | "block":
                return self.block(children(node))
            case "global_statement" | "nonlocal_statement":
                binding = ir.Binding.MODULE if node.type == "global_statement" else ir.Binding.NEAREST
                self.outer_names.update(dict.fromkeys(map(self.text, children(node)), binding))
                return ()
            case "function_definition" | "class_definition" | "decorated_definition":
                name = (node.child_by_field_name("definition") or node).child_by_field_name("name")
                return (ir.Assign(self.target(name), self.lower(node)),)
            case "assignment" if node.child_by_field_name("type"):
                return self._annotated_assignment(node)
            case "import_statement":
                return tuple(map(self._plain_import, node.children_by_field_name("name")))
            case "if_statement" if self.field_text(node, "condition").endswith("TYPE_CHECKING"):
                return self._type_checking(node)
            case "with_statement":
                return self._with(node)
            case "for_statement" | "while_statement":
                return self._loop(node)
            case "delete_statement":
                targets = self.lower(first_child(node))
                return tuple(
                    map(ir.deletion, targets.items if isinstance(targets, ir.ListOf) else (targets,))
                )
        lowered = self.lower(node)
        is_exit = isinstance(lowered, ir.Call) and ir.label(lowered.callee) in _EXITS
        return (lowered, ir.Jump(ir.Exit.THROW)) if is_exit else (lowered,)

    def on_function_definition(self, node: Node) -> ir.Node:
        return self.on_lambda(node)

    def on_class_definition(self, node: Node) -> ir.Node:
        given = children(node.child_by_field_name("superclasses"))
        bases = tuple(_as_base(self.lower(base)) for base in given if base.type != "keyword_argument")
        named = (self.lower(one) for one in given if one.type == "keyword_argument")
        options = tuple(one for one in named if isinstance(one, ir.Pair) and ir.keyword(one) != "metaclass")
        variables = self._type_variables(node.child_by_field_name("type_parameters"))
        listed = tuple(ir.Field(name, None, None) for name in variables)
        declaration = ir.Declaration((), frozenset(), listed) if listed else None
        name = self.field_text(node, "name")
        return ir.Class(name, self.nest(node), self.site(node), bases, options, declaration)

    def on_type_alias_statement(self, node: Node) -> ir.Node:
        name, value, variables = first_child(first_child(node)), self.lower(children(node)[-1]), []
        if name and name.type == "generic_type":
            name, variables = first_child(name), self._type_variables(children(name)[-1])
        variable = ir.Operator("type variable", (ir.Literal(None),))
        bound = (ir.Assign(ir.Name(one, ir.Binding.BLOCK), variable) for one in variables)
        return ir.Assign(self.target(name), ir.Scoped((*bound, value)) if variables else value)

    def _type_variables(self, listed: Node | None) -> list[str]:
        return [self.text(one).partition(":")[0].strip("* ") for one in children(listed)]

    def on_decorated_definition(self, node: Node) -> ir.Node:
        lowered = self.field(node, "definition")
        for decorator in reversed(children(node)):
            if decorator.type == "decorator":
                lowered = self.decorate(first_child(decorator), lowered)
        return lowered

    def on_assignment(self, node: Node) -> ir.Node:
        left = node.child_by_field_name("left")
        at = self.site(left) if left and self._is_class else None
        target = self.target(left)
        return ir.Assign(target, self._initial(target, self.field(node, "right")), at=at)

    def _initial(self, target: ir.Node, value: ir.Node) -> ir.Node:
        """A module's `pool = None` holds the place of what a start-up hook sets. A constant's does not."""
        is_variable = not self.key and isinstance(target, ir.Name) and target.name.islower()
        return ir.Operator("placeholder", (value,)) if is_variable and value == ir.Literal(None) else value

    def on_augmented_assignment(self, node: Node) -> ir.Node:
        target, operator = self.target(node.child_by_field_name("left")), self.field_text(node, "operator")
        operands = (target, self.field(node, "right"))
        return ir.Assign(target, ir.Operator(operator if operator == "+=" else operator[:-1], operands))

    def on_import_from_statement(self, node: Node) -> ir.Node:
        names = tuple(ir.Imported(*self._alias(name)) for name in node.children_by_field_name("name"))
        is_star = any(child.type == "wildcard_import" for child in node.children)
        return ir.Import(self.field_text(node, "module_name"), names, "star" if is_star else "from")

    def on_if_statement(self, node: Node) -> ir.Node:
        clauses = [node, *node.children_by_field_name("alternative")]
        # Each `elif` nests in the one before.
        chain: ir.Block = (self.too_deep(),) if len(clauses) > MAX_SYNTAX_DEPTH else ()
        for clause in reversed(clauses[:MAX_SYNTAX_DEPTH]):
            test, body = clause.child_by_field_name("condition"), self._suite(clause)
            chain = (ir.If(self.lower(test), body, chain, self.site(test)),) if test else body
        return chain[0] if chain else ir.Opaque("the code has a syntax error")

    def on_for_statement(self, node: Node) -> ir.Node:
        target, source = self.target(node.child_by_field_name("left")), node.child_by_field_name("right")
        return ir.Each(target, self.lower(source), self._suite(node), self.site(source or node))

    def on_while_statement(self, node: Node) -> ir.Node:
        test = node.child_by_field_name("condition")
        return ir.While(self.lower(test), self._suite(node), (), self.site(test or node))

    def on_try_statement(self, node: Node) -> ir.Node:
        clauses = {clause.type: clause for clause in reversed(children(node))}
        body = self._suite(node) + self._suite(clauses.get("else_clause"))
        catches = tuple(self._catch(one) for one in children(node) if one.type == "except_clause")
        return ir.Try(body, catches, self._suite(clauses.get("finally_clause")))

    def _catch(self, clause: Node) -> ir.Catch:
        caught, target = clause.child_by_field_name("value"), None
        if caught and caught.type == "as_pattern":
            target = self.target(first_child(caught.child_by_field_name("alias")))
            caught = first_child(caught)
        return ir.Catch(self._suite(clause), (self.lower(caught),) if caught else (), target)

    def on_match_statement(self, node: Node) -> ir.Node:
        subject = ir.Assign(ir.Name(_SUBJECT, ir.Binding.BLOCK), self.field(node, "subject"))
        chain: ir.Block = ()
        for case in reversed(children(node.child_by_field_name("body"))):
            at, test = self.site(case), self._case_test(first_child(case))
            if guard := case.child_by_field_name("guard"):
                test = ir.Logical("and", test, self.lower(first_child(guard)), at)
            chain = (ir.If(test, self._suite(case), chain, at),)
        return ir.Scoped((subject, *chain))

    def on_return_statement(self, node: Node) -> ir.Node:
        value = first_child(node)
        return ir.Jump(ir.Exit.RETURN, self.lower(value) if value else None)

    def on_raise_statement(self, node: Node) -> ir.Node:
        raised = first_child(node)
        return ir.Jump(ir.Exit.THROW, self.lower(raised) if raised else ir.Name(ir.CAUGHT), self.site(node))

    def on_break_statement(self, node: Node) -> ir.Node:
        return ir.Jump(ir.Exit.BREAK)

    def on_continue_statement(self, node: Node) -> ir.Node:
        return ir.Jump(ir.Exit.CONTINUE)

    def _suite(self, node: Node | None) -> ir.Block:
        return self.block([child for child in children(node) if child.type == "block"])

    def _loop(self, node: Node) -> ir.Block:
        loop, otherwise = self.lower(node), self._suite(node.child_by_field_name("alternative"))
        if not otherwise or not isinstance(loop, ir.Each | ir.While):
            return (loop,)
        # `else` runs unless the loop was left by `break`.
        flag = ir.Name(f"<finished {loop.at.ordinal}>", ir.Binding.FUNCTION)
        loop.body = _before_breaks(loop.body, ir.Assign(flag, ir.Literal(False)))
        return (ir.Assign(flag, ir.Literal(True)), loop, ir.If(flag, otherwise, (), loop.at))

    def _parameters(self, node: Node | None) -> tuple[ir.Parameter, ...]:
        parameters: list[ir.Parameter] = []
        usual = ir.Passing.POSITIONAL
        for declared in children(node):
            name = declared.child_by_field_name("name") or declared
            name = (first_child(declared) or name) if declared.type == "typed_parameter" else name
            spelled = self.text(name)
            passing = {"**": ir.Passing.NAMED_REST}.get(spelled[:2], usual)
            if spelled.startswith("*") and passing is usual:
                passing, usual = ir.Passing.REST, ir.Passing.NAMED
            if bare := spelled.strip("*/ "):
                default = self.optional_field(declared, "value")
                annotation = self.annotation(declared.child_by_field_name("type"))
                target = ir.Name(bare, ir.Binding.FUNCTION)
                full_type, at = self.optional_field(declared, "type"), self.site(name)
                parameters.append(ir.Parameter(bare, target, passing, default, annotation, full_type, at))
        return tuple(parameters)

    def _annotated_assignment(self, node: Node) -> ir.Block:
        target, value = self.target(node.child_by_field_name("left")), self.optional_field(node, "right")
        value = value and self._initial(target, value)
        annotation = self.annotation(node.child_by_field_name("type"))
        full_type = self.field(node, "type")
        assignment = (ir.Assign(target, value, annotation, full_type=full_type),) if value else ()
        if self._is_class and isinstance(target, ir.Name) and "ClassVar" not in self.field_text(node, "type"):
            at = self.site(node.child_by_field_name("left") or node)
            return (ir.Field(target.name, None, annotation, full_type=full_type, at=at), *assignment)
        return assignment

    def _plain_import(self, node: Node) -> ir.Node:
        module, alias = self._alias(node)
        if node.type == "aliased_import":
            return ir.Import(module, (ir.Imported(None, alias),), "as")
        return ir.Import(module, (ir.Imported(None, module.partition(".")[0]),), "plain")

    def _alias(self, node: Node) -> tuple[str, str]:
        name = self.field_text(node, "name") or self.text(node)
        return name, self.field_text(node, "alias") or name

    def _type_checking(self, node: Node) -> ir.Block:
        """Keep the imports that are made for type checkers: they are what annotations and lazy names mean."""
        if self.field_text(node, "condition").startswith("not "):
            return self._suite(node)
        imports = [one for one in self._suite(node) if isinstance(one, ir.Import)]
        for one in imports:
            one.types_only = True
        return (*imports, *self._suite(node.child_by_field_name("alternative")))

    def _with(self, node: Node) -> ir.Block:
        entered: list[ir.Node] = []
        left: list[ir.Node] = []
        for item in children(first_child(node)):
            value = item.child_by_field_name("value")
            if value and value.type == "as_pattern":
                target = self.target(first_child(value.child_by_field_name("alias")))
                manager = self.lower(first_child(value))
                entered.append(ir.Assign(target, ir.Operator("enter", (manager,))))
            else:
                entered.append(manager := self.lower(value))
            if isinstance(manager, ir.Call) and self.key and not self._is_class:
                mark = ir.Name(WITH, ir.Binding.BLOCK)
                entered.append(ir.Assign(mark, ir.Literal(True, manager.at)))
                left.insert(0, ir.Assign(mark, ir.Literal(False, manager.at)))
        return (*entered, *self._suite(node), *left)

    def _case_test(self, pattern: Node | None) -> ir.Node:
        inner = first_child(pattern)
        if inner is None or (inner.type == "dotted_name" and inner.named_child_count == 1):
            return ir.Literal(True)
        options = children(inner) if inner.type == "union_pattern" else [inner]
        return ir.Operator("in", (ir.Name(_SUBJECT), ir.ListOf(tuple(map(self.lower, options)))))


def _as_base(base: ir.Node) -> ir.Node:
    """In a list, the `T` of `class Orders[T](Page[T])` may be unknown without making the base so."""
    if isinstance(base, ir.Index) and isinstance(base.key, ir.Name):
        return ir.Index(base.owner, ir.ListOf((base.key,)))
    return base


def _before_breaks(block: ir.Block, added: ir.Node) -> ir.Block:
    """Put a statement before each `break` that leaves this loop."""
    marked: list[ir.Node] = []
    for node in block:
        match node:
            case ir.Jump(ir.Exit.BREAK):
                marked.append(added)
            case ir.If():
                node.then = _before_breaks(node.then, added)
                node.otherwise = _before_breaks(node.otherwise, added)
            case ir.Try() | ir.Scoped():
                node.body = _before_breaks(node.body, added)
        marked.append(node)
    return tuple(marked)
