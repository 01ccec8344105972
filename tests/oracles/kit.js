// Handlers and middleware for the fixtures. Each middleware leaves its name in the response.
exports.ok = (req, res) => res.end();
exports.tag = (name) => (req, res, next) => {
  res.append("x-trail", name);
  next();
};
