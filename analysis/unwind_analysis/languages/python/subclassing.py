"""`__init_subclass__`, which lets a base class register its subclasses as they are defined.

Bases are evaluated on first use, since that loads modules. So only a project with such a hook pays for it.
"""

from functools import cached_property

from unwind_analysis import ir
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.semantics import Sources
from unwind_analysis.evaluate.values import Arguments, Bound, Class, Closure

_HOOK = "__init_subclass__"


class SubclassHooks:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def concern(self, path: str) -> bool:
        """Say whether a module has a hook, or names a class that has one."""
        return path in self._files

    def run(self, vm: Machine, cls: Class) -> None:
        """Call the hook of a class that has just been defined."""
        at = cls.node.at
        is_wanted = self.concern(at.path) or (self._homes and not cls.scope.frame.module.is_on_demand)
        if not cls.node.bases or not is_wanted:
            return
        line = [one for one in classes.ancestry(vm, cls)[1:] if isinstance(one, Class)]
        hook = classes.find(vm, [one for one in line if one.node.at.path in self._homes], _HOOK, cls)
        function = hook.function if isinstance(hook, Bound) else hook
        if isinstance(function, Closure):
            named = {str(ir.keyword(one)): vm.eval(one.value, cls.scope) for one in cls.node.options}
            vm.call_with(function, Arguments([cls], named))

    @cached_property
    def _homes(self) -> tuple[str, ...]:
        return self._sources.mentioning(_HOOK)

    @cached_property
    def _files(self) -> set[str]:
        names = {name for path in self._homes for name in self._hooked_classes(path)}
        return {*self._homes, *(path for name in sorted(names) for path in self._sources.mentioning(name))}

    def _hooked_classes(self, path: str) -> list[str]:
        return [
            name
            for name, value in self._bound_in(path, ())
            if isinstance(value, ir.Class) and _HOOK in dict(self._bound_in(path, value.body))
        ]

    def _bound_in(self, path: str, key: ir.BodyKey) -> list[tuple[str, ir.Node]]:
        body = self._sources.body(path, key)
        found = []
        for statement in body.statements if body else ():
            if isinstance(statement, ir.Assign) and isinstance(statement.target, ir.Name):
                value = statement.value
                while isinstance(value, ir.Decorate):
                    value = value.target
                found.append((statement.target.name, value))
        return found
