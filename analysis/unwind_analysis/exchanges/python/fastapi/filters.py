"""fastapi-filter, whose models are dependencies with a query parameter for each field."""

from unwind_analysis.detail.model import Model
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Const,
    Library,
    Obj,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.validators.python.pydantic.fields import Created
from unwind_analysis.validators.python.pydantic.options import last_name


class FastApiFilter(Model):
    name = "fastapi-filter"
    title = "fastapi-filter"
    covers = "`FilterDepends`, nested filters and `with_prefix`"
    omits = "The values that `order_by` allows"
    packages = ("fastapi_filter.",)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        vm, name = self.vm, last_name(callee)
        if name == "FilterDepends":
            return vm.call(Library("fastapi.Depends"), arguments.at(0, "Filter"))
        prefix = text_of(arguments.get(0, "prefix"))
        if name != "with_prefix" or prefix is None or not vm.call_stack:
            return None
        alias = Builtin(lambda _, given: Const(f"{prefix}__{text_of(given.at(0))}"))
        config = Obj(is_map=True, slots={"alias_generator": alias})
        given = Arguments([Const(prefix)], {"__base__": arguments.at(1, "Filter"), "__config__": config})
        return Created(self.session, given, vm.call_stack[-1].at)
