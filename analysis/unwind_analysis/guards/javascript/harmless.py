"""Middleware that decides nothing about who may call. With any other from a library, auth is unknown."""

import re

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.evaluate.values import Library

_LISTED = """
    express body-parser cookie-parser cors helmet hpp compression morgan errorhandler method-override
    serve-static serve-favicon serve-index response-time connect-timeout connect-flash express-flash flash
    connect-history-api-fallback connect-livereload connect-multiparty connect-busboy express-busboy
    busboy-body-parser express-fileupload express-formidable express-form-data express-xml-bodyparser
    body-parser-xml express-mongo-sanitize xss-clean express-xss-sanitizer express-sanitizer
    perfect-express-sanitizer lusca csurf csrf-csrf csrf-sync tiny-csrf nocache frameguard hsts helmet-csp
    dont-sniff-mimetype referrer-policy express-sslify express-enforces-ssl express-force-ssl
    express-force-https heroku-ssl-redirect pino-http express-pino-logger express-winston
    express-bunyan-logger volleyball log4js morgan-body express-request-id express-correlation-id
    cls-rtracer express-http-context request-ip express-ip express-useragent express-device
    express-status-monitor express-prom-bundle express-prometheus-middleware swagger-stats
    swagger-ui-express redoc-express express-actuator express-healthcheck apicache express-slow-down
    express-static-gzip express-ejs-layouts express-layouts express-partials express-messages express-minify
    express-paginate express-query-boolean express-query-int express-query-parser express-boom
    express-bearer-token querymen bodymen i18n i18n-2 i18next-http-middleware i18next-express-middleware
    express-locale less-middleware node-sass-middleware sass-middleware stylus shrink-ray-current
    webpack-dev-middleware webpack-hot-middleware raven newrelic dd-trace express-domain-middleware
    view-helpers connect-slashes @sentry/node @sentry/nextjs @bugsnag/js @godaddy/terminus
    @scalar/express-api-reference @mikro-orm/core @koa/cors @koa/bodyparser @koa/etag kcors koa-cors
    koa2-cors koa-bodyparser koa-body koa-better-body koa-json koa-logger koa-pino-logger koa-morgan
    koa-bunyan-logger koa-log4 koa-helmet koa-compress koa-etag koa-favicon koa-conditional-get koa-static
    koa-static-cache koa-response-time koa-views @ladjs/koa-views koa-ejs koa-hbs koa-handlebars
    koa-nunjucks-2 koa-json-error koa-error koa-onerror koa-respond koa-requestid koa-useragent koa-sslify
    koa-flash koa-connect-flash koa-csrf koa-lusca koa-i18n koa-locale koa-qs koa-override koa-range
    koa-methodoverride koa-no-trailing-slash koa2-swagger-ui koa-xml-body awilix-koa awilix-express
    @fastify/cors @fastify/helmet @fastify/csrf-protection hono-pino @hono/sentry @hono/prometheus
    @hono/otel @hono/swagger-ui @scalar/hono-api-reference @hono/node-server hono-openapi
    @hono/react-renderer @hono/ua-blocker stoker next-intl
"""
_PACKAGES = frozenset(_LISTED.split())
_HONO = re.compile(
    r"(@hono/)?hono/(cors|logger|etag|compress|cache|csrf|timing|timeout|language|body-limit|pretty-json"
    r"|secure-headers|request-id|powered-by|trailing-slash|context-storage|jsx-renderer|method-override"
    r"|serve-static|bun|deno|cloudflare-workers)\b"
)
# Packages for these jobs are too many to list.
_BY_NAME = re.compile(
    r"(?!.*(auth|token|jwt|guard))(.*-)?(request-?id|correlation-id|response-time|logger|logging|cors"
    r"|body-?parser|helmet|favicon|compress(ion)?|sanitizer?|metrics|i18n)(-middleware)?"
)
_PACKAGE = re.compile(r"(@[\w.-]+/)?[\w-]+")
# These belong to a package on the list, but hold the project's code or check what the request has.
_EXCEPTIONS = re.compile(r"^express(\(|\.Router)|\.(makeInvoker|inject|validator)\(")


class Harmless(Model):
    name = "javascript-middleware"
    title = "Common middleware for Express, Koa, Fastify and Hono"
    covers = (
        "Parsers, CORS, security headers, CSRF tokens, logging, metrics and static files count as no guard"
    )
    omits = "The statuses with which they refuse a malformed request"

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        package = _PACKAGE.match(value.path)
        is_listed = package and (package[0] in _PACKAGES or _BY_NAME.fullmatch(package[0]))
        is_listed = is_listed or _HONO.match(value.path)
        return bool(is_listed) and not _EXCEPTIONS.search(value.path)
