"""The methods with which a form or a serializer checks more than its fields."""

import re
from functools import partial

from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.python.reading import is_followed, receiver
from unwind_analysis.effects.values import path_of
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.branches import unless_thrown
from unwind_analysis.evaluate.values import Arguments, Bound, Class, Closure, Obj, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.orms.python.django.declarations import setting_of
from unwind_analysis.validators.python.django.forms import Form
from unwind_analysis.validators.python.django.serializers import Serializer

_OF_FORM = re.compile(r"clean(_\w+)?")
_OF_SERIALIZER = re.compile(r"validate(_\w+)?")
_OF_WTFORM = re.compile(r"validate_(?!on_submit)\w+")


class Validations(Effect):
    name = "python-validations"
    title = "Checks in forms and serializers"
    covers = "The `clean` methods of Django's forms, and the `validate` methods of serializers and WTForms"
    omits = "Validators that are given to a field, and those of Pydantic and Marshmallow"
    calls = frozenset({"is_valid", "validate", "validate_on_submit"})

    def perform(self, call: Call) -> Value | None:
        this, tracer = receiver(call), call.tracer
        is_django = isinstance(this, Obj) and isinstance(this.native, Form | Serializer)
        if is_followed(call) or not isinstance(this, Obj) or not (is_django or "wtf" in path_of(call)):
            return None
        position, result = len(tracer.current), call.proceed()
        self.check(call.tracer, this, position)
        return result

    def check(self, tracer: Tracer, this: Obj, position: int) -> None:
        """Run them within the validation that comes after a position. The library catches what they throw."""
        vm, thrown = self.vm, len(self.vm.thrown)
        for step in [one for one in tracer.current[position:] if one.kind == "validate"][-1:]:
            with tracer.inside(step):
                for method in self._methods(this):
                    given = Arguments([] if isinstance(this.native, Form) else [unknown()])
                    unless_thrown(partial(vm.call_with, Bound(method, this), given))
        del vm.thrown[thrown:]

    def _methods(self, this: Obj) -> list[Closure]:
        """Those for one field come first."""
        native = this.native
        found: dict[str, Value | None] = {}
        pattern = (
            _OF_FORM
            if isinstance(native, Form)
            else _OF_SERIALIZER
            if isinstance(native, Serializer)
            else _OF_WTFORM
        )
        for cls in reversed(classes.ancestry(self.vm, this.cls) if this.cls else []):
            if isinstance(cls, Class):
                classes.prepare(self.vm, cls)
                found |= {
                    str(name): self.vm.read(cls, name) for name in cls.slots if pattern.fullmatch(str(name))
                }
        names = sorted(
            (name for name in found if self._has_field(this, name)), key=lambda name: "_" not in name
        )
        return [one for one in map(found.get, names) if isinstance(one, Closure)]

    def _has_field(self, this: Obj, method: str) -> bool:
        field = method.partition("_")[2]
        if isinstance(this.native, Form | Serializer):
            return not field or field in this.native.find_sources()[0]
        return setting_of(self.vm, this.cls, field) is not None
