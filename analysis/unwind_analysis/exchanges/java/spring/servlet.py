"""The servlet API's request, session, response and filter chain."""

from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Arguments, Builtin, Const, Value, text_of
from unwind_analysis.guards.java.matchers import sample_path
from unwind_analysis.guards.java.security_rules import SESSION
from unwind_analysis.shapes import schemas

_READERS = {"getParameter": "query", "getParameterValues": "query", "getHeader": "header"}
_IDENTITIES = ("getUserPrincipal", "getRemoteUser")


class Request(Part):
    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        exchange = self.exchange
        if name in _READERS:
            return Builtin(lambda _, given: self._read(name, given.at(0)))
        if name in _IDENTITIES:
            return Builtin(lambda *_: exchange.identity())
        match name:
            case "getMethod":
                return Builtin(lambda *_: Const(exchange.linked.method))
            case "getRequestURI" | "getServletPath":
                base, path = sample_path(exchange.linked)
                return Builtin(lambda *_: Const(path if name == "getServletPath" else base + path))
            case "getContextPath":
                return Builtin(lambda *_: Const(sample_path(exchange.linked)[0]))
            case "getSession":
                return Builtin(lambda *_: _Session(exchange))
            case "getParameterMap" | "getQueryString":
                exchange.notes.partial.add("query")
            case "getReader" | "getInputStream":
                exchange.input("body")
        return None

    def _read(self, method: str, key: Value) -> Value:
        found = self.exchange.vm.item(
            self.exchange.input("header" if method == "getHeader" else "query"), key
        )
        is_list = method == "getParameterValues"
        return found.converted(schemas.array_of({})) if is_list and isinstance(found, Input) else found


class _Session(Part):
    has_inputs = False

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(self._attribute) if name == "getAttribute" else None

    def _attribute(self, vm: Machine, given: Arguments) -> Value:
        is_user = any(word in (text_of(given.at(0)) or "").lower() for word in ("user", "login", "auth"))
        return self.exchange.credential(SESSION) if is_user else unknown()


class Response(Part):
    has_inputs = False

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name not in ("setStatus", "sendError", "sendRedirect"):
            return None
        return Builtin(lambda _, given: self._send(Const(302) if name == "sendRedirect" else given.at(0)))

    def _send(self, status: Value) -> Value:
        self.exchange.respond(Reply(status))
        return NONE


class FilterChain(Part):
    has_inputs = False
    can_pass = True

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(self._go_on) if name == "doFilter" else None

    def _go_on(self, vm: Machine, given: Arguments) -> Value:
        self.exchange.passes()
        return NONE


def servlet_value(exchange: Exchange, type_name: str) -> Value | None:
    if type_name in ("HttpServletRequest", "ServletRequest", "WebRequest", "NativeWebRequest"):
        return Request(exchange)
    if type_name == "HttpSession":
        return _Session(exchange)
    return Response(exchange) if type_name in ("HttpServletResponse", "ServletResponse") else None
