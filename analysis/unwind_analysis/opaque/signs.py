"""The constructs that serve something which Unwind has no model of. A client's do not count."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from unwind_model.spec import Protocol


class Sign(NamedTuple):
    """The construct counts only in a file that has the `mention`, which is mostly its package's name.

    `host` is a modelled framework, whose applications may load the construct from another module.
    """

    protocol: Protocol
    library: str
    mention: bytes
    construct: bytes
    host: str | None = None


_JAVASCRIPT = (
    Sign("graphql", "Apollo Server", b"ApolloServer", rb"new ApolloServer\b"),
    Sign("graphql", "GraphQL Yoga", b"graphql-yoga", rb"\bcreateYoga[<(]"),
    Sign("graphql", "express-graphql", b"express-graphql", rb"\bgraphqlHTTP\("),
    Sign("graphql", "graphql-http", b"graphql-http/", rb"\bcreateHandler\("),
    Sign("graphql", "Mercurius", b"mercurius", rb"\.register\(\s*mercurius\b"),
    Sign("graphql", "NestJS", b"@nestjs/graphql", rb"\bGraphQLModule\.forRoot"),
    Sign("grpc", "grpc-js", b"grpc", rb"\.addService\("),
    Sign("grpc", "NestJS", b"@nestjs/microservices", rb"@Grpc(?:Stream)?Method\("),
    Sign("websocket", "ws", b"WebSocket", rb"new (?:\w+\.)?WebSocket\.?Server\("),
    Sign(
        "websocket",
        "Socket.IO",
        b"socket.io",
        rb"new (?:\w+\.)?\w*(?:Server|IO)[<(]|require\(.socket\.io.\)\(",
    ),
    Sign("websocket", "express-ws", b".ws(", rb"\b(?:app|\w*[rR]outer)\.ws\("),
    Sign("websocket", "NestJS", b"@nestjs/websockets", rb"@WebSocketGateway\("),
    Sign("websocket", "Fastify", b"websocket:", rb"\{\s*websocket: *true\b"),
    Sign("websocket", "Hono", b"hono", rb"\bupgradeWebSocket\("),
    Sign("http", "hapi", b"@hapi/hapi", rb"\b[hH]api\.[sS]erver\(|\bserver\.route\("),
    Sign("http", "Restify", b"restify", rb"\brestify\.createServer\("),
    Sign("http", "Elysia", b"elysia", rb"new Elysia[<(]"),
    Sign("http", "Polka", b"polka", rb"\bpolka\("),
    Sign("http", "h3", b"defineEventHandler", rb"\bdefineEventHandler[<(]"),
    Sign("http", "AdonisJS", b"donis", rb"\b(?:router|Route)\.(?:get|post|resource|group)\("),
    Sign("http", "Sails", b"module.exports.routes", rb"\bmodule\.exports\.routes *="),
    Sign("http", "Feathers", b"@feathersjs/feathers", rb"\bfeathers\(\)"),
    Sign("http", "LoopBack", b"@loopback/rest", rb"@(?:get|post|put|patch|del)\("),
    Sign("http", "tsoa", b"tsoa", rb"@Route\("),
    Sign("http", "routing-controllers", b"routing-controllers", rb"@(?:Json)?Controller\("),
    Sign("http", "OvernightJS", b"@overnightjs/core", rb"@Controller\("),
    Sign("http", "inversify-express-utils", b"inversify-express-utils", rb"@controller\("),
    Sign("http", "tRPC", b"@trpc/server", rb"\binitTRPC\s*\."),
    Sign("http", "itty-router", b"itty-router", rb"\b(?:Auto|Itty)?Router[<(]"),
    Sign("http", "Oak", b"/oak", rb"new Router\("),
    Sign("http", "Bun", b"Bun.serve", rb"\bBun\.serve\(\{\s*(?:port:[^\n]*\s*)?routes\b"),
    Sign("http", "SvelteKit", b"./$types", rb"export const (?:GET|POST|PUT|PATCH|DELETE)\b"),
)
_PYTHON = (
    Sign("graphql", "Strawberry", b"strawberry", rb"\bstrawberry\.(?:federation\.)?Schema\("),
    Sign("graphql", "Graphene", b"graphene", rb"\bgraphene\.Schema\(|\bGraphQLView\.as_view\("),
    Sign("graphql", "Ariadne", b"ariadne", rb"\bmake_executable_schema\("),
    Sign("grpc", "grpcio", b"Servicer_to_server", rb"(?<!def )\badd_\w+Servicer_to_server\("),
    Sign("websocket", "Starlette", b"ebSocketRoute(", rb"\b(?:API)?WebSocketRoute\("),
    Sign(
        "websocket",
        "ASGI",
        b"websocket",
        rb"@[\w.]+\.websocket(?:_route)?\(|\.add_(?:api_)?websocket_route\(",
    ),
    Sign("websocket", "Channels", b"channels", rb"(?m)^class \w+\([^)]*WebsocketConsumer\b"),
    Sign("websocket", "Socket.IO", b"socketio", rb"\bSocketIO\(|\bsocketio\.(?:Async)?Server\("),
    Sign("websocket", "websockets", b"websockets.serve", rb"\bwebsockets\.serve\("),
    Sign("http", "aiohttp", b"aiohttp", rb"\bweb\.(?:Application|RouteTableDef)\("),
    Sign("http", "Tornado", b"tornado", rb"\bweb\.Application[()]"),
    Sign("http", "Sanic", b"sanic", rb"\bSanic\("),
    Sign("http", "Falcon", b"falcon", rb"\bfalcon\.(?:asgi\.)?(?:App|API)\("),
    Sign("http", "Bottle", b"bottle", rb"\bBottle\(|@(?:bottle\.)?route\("),
    Sign("http", "Pyramid", b"config.add_route", rb"\bconfig\.add_route\("),
    Sign("http", "Litestar", b"litestar", rb"\bLitestar\("),
    Sign("http", "Django Ninja", b"ninja", rb"\bNinja(?:Extra)?API\("),
    Sign("http", "CherryPy", b"cherrypy", rb"\bcherrypy\.(?:quickstart|tree\.mount)\("),
    Sign("http", "Connexion", b"connexion", rb"\.add_api\("),
    Sign("http", "Chalice", b"chalice", rb"\bChalice\("),
)
_RUBY = (
    Sign("graphql", "graphql-ruby", b"GraphQL::Schema", rb"< (?:::)?GraphQL::Schema\b(?!::)"),
    Sign("grpc", "grpc", b"GRPC::RpcServer", rb"\bGRPC::RpcServer\.new\b"),
    Sign("websocket", "Action Cable", b"ApplicationCable::Channel", rb"< (?:::)?ApplicationCable::Channel\b"),
    Sign("http", "Sinatra", b"inatra", rb"< Sinatra::(?:Base|Application)\b|\brequire .sinatra.\s"),
    Sign("http", "Grape", b"Grape::API", rb"< (?:::)?Grape::API\b"),
    Sign("http", "Hanami", b"Hanami::", rb"< Hanami::(?:Routes|API)\b"),
    Sign("http", "Roda", b"Roda", rb"< Roda\b"),
)
_GO = (
    Sign("graphql", "gqlgen", b"99designs/gqlgen", rb"\bhandler\.New(?:DefaultServer)?\("),
    Sign("graphql", "graphql-go", b"graphql-go", rb"\bgraphql\.(?:NewSchema|MustParseSchema|ParseSchema)\("),
    Sign("grpc", "grpc-go", b"google.golang.org/grpc", rb"\bgrpc\.NewServer\("),
    Sign("grpc", "Connect", b"connect.New", rb"\b\w+connect\.New\w+Handler\("),
    Sign("websocket", "gorilla/websocket", b"gorilla/websocket", rb"\bwebsocket\.Upgrader\{"),
    Sign("websocket", "coder/websocket", b"websocket.Accept", rb"\bwebsocket\.Accept\("),
    Sign("http", "Fiber", b"gofiber/fiber", rb"\bfiber\.New\("),
    Sign("http", "httprouter", b"julienschmidt/httprouter", rb"\bhttprouter\.New\("),
    Sign("http", "Beego", b"beego", rb"\b(?:beego|web)\.(?:Router|NewNamespace)\("),
    Sign("http", "Iris", b"kataras/iris", rb"\biris\.(?:New|Default)\("),
    Sign("http", "go-restful", b"go-restful", rb"\bnew\(restful\.WebService\)"),
    Sign("http", "Huma", b"danielgtaylor/huma", rb"\bhuma\.(?:Register|Get|Post)\("),
    Sign("http", "fasthttp", b"fasthttp/router", rb"\brouter\.New\("),
    Sign("http", "Hertz", b"cloudwego/hertz", rb"\bserver\.(?:Default|New)\("),
)
_JAVA = (
    Sign(
        "graphql",
        "Spring for GraphQL",
        b"springframework.graphql",
        rb"@(?:Query|Mutation|Subscription)Mapping\b",
    ),
    Sign("graphql", "DGS", b"netflix.graphql", rb"@DgsComponent\b"),
    Sign("grpc", "grpc-java", b"ImplBase", rb"\bextends \w+Grpc\.\w+ImplBase\b"),
    Sign("websocket", "Spring", b"springframework.web.socket", rb"@EnableWebSocket(?:MessageBroker)?\b"),
    Sign("websocket", "Jakarta WebSocket", b".websocket.server", rb"@ServerEndpoint\("),
    Sign("http", "JAX-RS", b".ws.rs.", rb"@Path\([^)]*\)[^{;]*?\bclass\b"),
    Sign("http", "Micronaut", b"io.micronaut.http.annotation", rb"@Controller\b"),
    Sign("http", "Javalin", b"io.javalin", rb"\bJavalin\.create\("),
    Sign("http", "Vert.x", b"io.vertx.ext.web", rb"\bRouter\.router\("),
    Sign("http", "Servlets", b".servlet.annotation", rb"@WebServlet\("),
)
_KOTLIN = (
    Sign(
        "http",
        "Spring in Kotlin",
        b"org.springframework.",
        rb"@(?:(?:Rest)?Controller|RequestMapping)\b|\b(?:coR|r)outer *\{",
        host="spring",
    ),
    Sign("http", "Ktor", b"io.ktor.", rb"\brouting *\{"),
)

SIGNS = {
    "javascript": _JAVASCRIPT,
    "python": _PYTHON,
    "ruby": _RUBY,
    "go": _GO,
    "java": _JAVA,
    "kotlin": _KOTLIN,
}
# The languages that are never parsed, by suffix. Their files are read only for the signs.
UNPARSED = {".kt": "kotlin"}
