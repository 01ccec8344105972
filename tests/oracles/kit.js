// Handlers and middleware for the fixtures. Each middleware leaves its name in the response.
exports.ok = (req, res) => res.end();
exports.tag = (name) => (req, res, next) => {
  res.append("x-trail", name);
  next();
};
// A subclass can be Nest's middleware, guard or interceptor.
exports.Step = class {
  use(req, res, next) {
    exports.tag(this.constructor.name)(req, res, next);
  }
  canActivate(context) {
    this.use(null, context.switchToHttp().getResponse(), () => {});
    return true;
  }
  intercept(context, next) {
    return this.canActivate(context) && next.handle();
  }
};
exports.koa = {
  ok: (ctx) => (ctx.body = ""),
  tag: (name) => (ctx, next) => {
    ctx.set("x-trail", [ctx.response.get("x-trail"), name].filter(Boolean).join(", "));
    return next();
  },
};
exports.hono = {
  ok: (c) => c.text(""),
  tag: (name) => (c, next) => {
    c.header("x-trail", name, { append: true });
    return next();
  },
};
exports.fastify = {
  ok: async () => "",
  tag: (name) => async (request, reply) => {
    reply.header("x-trail", [reply.getHeader("x-trail"), name].filter(Boolean).join(", "));
  },
};
