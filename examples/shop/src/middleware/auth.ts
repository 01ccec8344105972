import type { RequestHandler } from "express";

/** A stand-in for real authentication: the token is the role's name. */
export function requireRole(role: "customer" | "admin"): RequestHandler {
  return (req, res, next) => {
    if (req.get("authorization") !== `Bearer ${role}`) {
      res.status(401).json({ error: `Sign in as ${role}` });
      return;
    }
    next();
  };
}
