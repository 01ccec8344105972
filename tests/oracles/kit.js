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
