"""The decorators and the middleware of Django and of its usual companions."""

import re

from unwind_analysis.detail.chains import arguments_of, flag_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate.values import Arguments, Library, Unknown, Value, text_of
from unwind_analysis.exchanges.python.django.request import Anonymous, session_scheme, user_of
from unwind_analysis.guards.python.django.verdicts import EXTRACTOR, enforce, verdict_of
from unwind_analysis.orms.python.django.declarations import last_name
from unwind_analysis.shapes.contract import UNKNOWN_SCHEME, Scheme

TO_LOGIN = 302
_ANONYMOUS = "django.contrib.auth.models.AnonymousUser"
_RATE = re.compile(r"(\d+)/(\d*)([smhd]?)")
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_NEED_LOGIN = {
    **dict.fromkeys(("login_required", "LoginRequiredMiddleware", "verified_email_required"), ()),
    **dict.fromkeys(("otp_required", "reauthentication_required"), ()),
    **dict.fromkeys(("staff_member_required", "admin_view"), ("staff",)),
}
_GUARDING = (
    "django.",
    "guardian.",
    "rules.",
    "allauth.",
    "django_otp.",
    "oauth2_provider.",
    "ratelimit.",
    "django_ratelimit.",
)
_HARMLESS = (
    *(
        "django.middleware.",
        "django.views.decorators.",
        "django.db.transaction.",
        "django.utils.deprecation.",
    ),
    *(
        f"django.contrib.{name}.middleware."
        for name in ("sessions", "messages", "sites", "flatpages", "redirects", "admindocs")
    ),
    *("django.contrib.auth.decorators.login_not_required", "django.utils.decorators.method_decorator"),
    *("django.contrib.auth.middleware.SessionAuthenticationMiddleware", "django.utils.translation.override"),
    *("rest_framework.decorators.", "rest_framework_extensions.", "drf_spectacular.", "drf_yasg."),
    *("allauth.account.middleware.", "allauth.usersessions.", "axes.", "social_django.middleware."),
    *("corsheaders.", "whitenoise.", "servestatic.", "csp.", "debug_toolbar.", "silk.", "django_prometheus."),
    *("django_htmx.", "django_browser_reload.", "django_hosts.", "django_tenants.", "django_structlog."),
    *("simple_history.", "reversion.", "auditlog.", "easyaudit.", "crum.", "cuser.", "django_currentuser."),
    *("waffle.middleware.", "wagtail.contrib.redirects.", "cms.middleware.", "hijack.", "impersonate."),
    *("django_otp.middleware.", "django_user_agents.", "django_guid.", "log_request_id.", "request_id."),
    *("sentry_sdk.", "raven.", "rollbar.", "bugsnag.", "elasticapm.", "opencensus.", "ddtrace.", "newrelic."),
    *("compression_middleware.", "htmlmin.", "pipeline.", "django_permissions_policy.", "django_scopes."),
    "verbose_csrf_middleware.",
    *(
        "djangorestframework_camel_case.",
        "strawberry_django.middlewares.",
        "dockerflow.",
        "xff.",
        "nplusone.",
    ),
    *(
        "django_ratelimit.middleware.",
        "ratelimit.middleware.",
        "django_pglocks.",
        "django_pg_utils.",
        "pghistory.",
    ),
    *("asgiref.sync.", "functools.", "typing.", "typing_extensions.", "abc."),
)


class Decorators(Model):
    name = "django-guards"
    title = "Django's guards"
    covers = (
        "`login_required` and its kin, access mixins, `LoginRequiredMiddleware`, the project's middleware "
        "and decorators, django-guardian, django-rules, django-ratelimit and django-oauth-toolkit"
    )
    omits = "`process_exception`, and the decorators of a view that another view calls"
    packages = (*_GUARDING, *_HARMLESS)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        exchange = self.vm.exchange
        is_anonymous = isinstance(callee, Library) and callee.path == _ANONYMOUS
        return Anonymous(exchange) if exchange and is_anonymous else None

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        if exchange.framework not in ("django", "drf"):
            return False
        path, name, given = value.path, last_name(value.path), arguments_of(value) or Arguments()
        if name in _NEED_LOGIN:
            exchange.demand(EXTRACTOR, "required", roles=_NEED_LOGIN[name], refusal=TO_LOGIN)
        elif name.startswith("permission_required"):
            self._demand_permission(exchange, name, given)
        elif name == "user_passes_test":
            put_to_test(exchange, self.vm.call(given.at(0, "test_func"), user_of(exchange)), TO_LOGIN)
        elif name in ("protected_resource", "rw_protected_resource"):
            scopes = texts_of(given.get(0, "scopes"))
            exchange.demand(EXTRACTOR, "required", [Scheme("oauth2")], scopes=scopes, refusal=403)
        elif name == "ratelimit":
            exchange.limit("django-ratelimit", *rate_of(text_of(given.get(2, "rate"))), refusal=403)
        elif path == "django.contrib.auth.middleware.AuthenticationMiddleware":
            exchange.offer(session_scheme(exchange))
        elif name.endswith("RemoteUserMiddleware"):
            exchange.offer(UNKNOWN_SCHEME)
        elif name == "OAuth2TokenMiddleware":
            exchange.offer(Scheme("oauth2"))
        else:
            return path.startswith(_HARMLESS)
        return True

    def _demand_permission(self, exchange: Exchange, name: str, given: Arguments) -> None:
        raises = name.endswith("403") or any(
            flag_of(given.named.get(one)) for one in ("raise_exception", "return_403")
        )
        scopes = texts_of(given.get(0, "perm"))
        exchange.demand(EXTRACTOR, "required", scopes=scopes, refusal=403 if raises else TO_LOGIN)


def put_to_test(exchange: Exchange, result: Value, *refusals: int) -> None:
    """Let the request go on only if a test of the project passes."""
    verdict = verdict_of(exchange, result)
    for status in refusals if verdict.may_fail else ():
        exchange.respond(Reply(status))
    enforce(exchange, verdict)


def rate_of(text: str | None) -> tuple[int | None, int | None]:
    """Read `5/m`, `100/5m` or `1000/day` as requests and seconds."""
    rate = _RATE.match(text or "")
    return (int(rate[1]), int(rate[2] or 1) * _SECONDS[rate[3]]) if rate else (None, None)
