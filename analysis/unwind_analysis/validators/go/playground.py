"""go-playground's validator. Its tags count once a struct that was bound is given to it."""

from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.model import Model
from unwind_analysis.evaluate.values import Arguments, Library, Unknown, Value
from unwind_analysis.exchanges.go.net_http import NetHttp
from unwind_analysis.typings.go import errors


class Playground(Model):
    name = "validator"
    title = "go-playground/validator"
    covers = "`required`, bounds, `oneof`, formats and `dive`, in `validate` tags and in Gin's `binding` tags"
    omits = "Rules that depend on other fields; alternatives with `|`; custom rules and tag names"
    packages = ("github.com/go-playground/validator", "gopkg.in/go-playground/validator")

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        visit, name = self.session.model(NetHttp).visit, receiver_of(callee)[1]
        if visit is None or name not in ("Struct", "StructCtx"):
            return None
        visit.binder.enforce(arguments.at(name == "StructCtx"), "validate")
        return errors.perhaps(errors.Fault())
