"""The libraries that decode and answer for plain handlers: chi's `render`, and unrolled's."""

from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.values import NONE, Arguments, Bound, Const, Library, Unknown, Value
from unwind_analysis.exchanges.go.binding import AS_JSON
from unwind_analysis.exchanges.go.messages import Writer
from unwind_analysis.exchanges.go.net_http import NetHttp
from unwind_analysis.exchanges.go.visit import STATUS, Visit
from unwind_analysis.shapes.contract import HTML, JSON
from unwind_analysis.typings.go import errors

_CHI = "github.com/go-chi/render."


class Render(Model):
    name = "render"
    title = "go-chi/render and unrolled/render"
    covers = "`Bind`, `Decode`, `Status`, `Render` with the value's own method, and each way to respond"
    omits = "A `Respond` or `Decode` that the project has replaced"
    packages = (_CHI, "github.com/unrolled/render.")

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        visit, name = self.session.model(NetHttp).visit, receiver_of(callee)[1]
        if visit is None or not isinstance(callee, Library):
            return None
        if callee.path.startswith(_CHI):
            return self._of_chi(visit, name, arguments)
        if not isinstance(arguments.at(0), Writer):
            return None
        status = arguments.at(1)
        match name:
            case "JSON":
                return visit.send(status, arguments.at(2))
            case "HTML":
                return visit.send_text(status, HTML)
            case "Text":
                return visit.send_text(status)
        return visit.answer(Reply(status))

    def _of_chi(self, visit: Visit, name: str, given: Arguments) -> Value | None:
        match name:
            case "Status":
                self.vm.write(visit, STATUS, given.at(1))
                return NONE
            case "JSON" | "Respond" | "DefaultResponder" | "RenderList":
                return visit.send(visit.status(), given.at(2))
            case "Render":
                return self.vm.each(given.at(2), lambda one: self._render(visit, one, given))
            case "PlainText":
                return visit.send_text(visit.status())
            case "HTML":
                return visit.send_text(visit.status(), HTML)
            case "Data" | "XML":
                return visit.answer(Reply(visit.status()))
            case "NoContent":
                return visit.answer(Reply(Const(204)))
            case "Bind" | "Decode" | "DecodeJSON" | "DefaultDecoder":
                visit.binder.bind(given.at(1), "body", AS_JSON, JSON)
                if name == "Bind" and isinstance(
                    own := members.find_member(self.vm, given.at(1), name), Bound
                ):
                    self.vm.call(own, given.at(0))
                return errors.perhaps(errors.Fault())
        return None

    def _render(self, visit: Visit, value: Value, given: Arguments) -> Value:
        """A renderer's own method often sets the status."""
        before = self.vm.read(visit, STATUS) or NONE
        own = members.find_member(self.vm, value, "Render")
        if isinstance(own, Bound):
            self.vm.call(own, given.at(0), given.at(1))
        visit.send(visit.status() if isinstance(own, Bound) else unknown(), value)
        self.vm.write(visit, STATUS, before)
        return NONE
