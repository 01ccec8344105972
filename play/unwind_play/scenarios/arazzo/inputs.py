"""Give the inputs of workflows their variables."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from unwind_analysis.evidence.traffic.exchanges import dictionary
from unwind_play.parity.patterns import MATCHERS
from unwind_play.scenarios import names
from unwind_play.scenarios.arazzo.document import (
    VARIABLE,
    Json,
    Workflow,
    keys_in,
)
from unwind_play.scenarios.places import Place, found_at
from unwind_play.scenarios.variables import BUILT_IN, ENVIRONMENT, escaped, reference

# It gives the value at a place within an input or an output. Only what is asked for is captured.
Giver = Callable[[Place], Any]


@dataclass
class Inputs:
    """`schemas` are those of the components. `values` are what the document offers."""

    schemas: Json
    values: Json = field(default_factory=dict)
    # The variable of each input that has no value.
    wanted: dict[str, str] = field(default_factory=dict)
    _taken: set[str] = field(default_factory=lambda: {*BUILT_IN, *MATCHERS})

    def of(self, workflow: Workflow) -> dict[str, Giver]:
        properties = dictionary(self._schema(workflow.inputs).get("properties"))
        return {name: self.giver(name, self._schema(one)) for name, one in properties.items()}

    def _schema(self, schema: Any) -> Json:
        own, whole = dictionary(schema), {"components": {"inputs": self.schemas}}
        return (
            dictionary(next(found_at(whole, tuple(keys_in(str(own["$ref"])))), {})) | own
            if "$ref" in own
            else own
        )

    def giver(self, name: str, schema: Json) -> Giver:
        listed = [
            one for key in ("examples", "enum") if isinstance(schema.get(key), list) for one in schema[key]
        ]
        offered = [schema[key] for key in ("const", "default", "example") if key in schema] + listed

        def give(place: Place) -> Any:
            variable = re.sub(r"[^\w-]", "_", "_".join(map(str, (name, *place))))
            if VARIABLE in schema:
                return reference(str(schema[VARIABLE]))
            for value in found_at(offered, (0, *place)):
                variable = variable if variable in self.values else self.free(variable)
                if self.values.setdefault(variable, _literal(value)) != _literal(value):
                    return _literal(value)
                return reference(variable)
            if schema.get("format") == "password" or names.is_secret(variable):
                return reference(ENVIRONMENT + "_".join(names.words_of(variable)).upper())
            if variable not in self.wanted:
                self.wanted[variable] = variable if variable in BUILT_IN else self.free(variable)
            return reference(self.wanted[variable])

        return give

    def free(self, label: str) -> str:
        start = re.sub(r"^(?![A-Za-z_])|[^\w-]", "_", label, flags=re.ASCII)
        choices = (f"{start}{number if number > 1 else ''}" for number in range(1, len(self._taken) + 2))
        self._taken.add(name := next(one for one in choices if one not in self._taken))
        return name


def _literal(value: Any) -> Any:
    if isinstance(value, dict):
        return {escaped(key): _literal(one) for key, one in value.items()}
    return (
        list(map(_literal, value))
        if isinstance(value, list)
        else escaped(value)
        if isinstance(value, str)
        else value
    )
