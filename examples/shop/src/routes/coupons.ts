import { Router } from "express";

export const couponsRouter = Router();

couponsRouter.get("/:code", (req, res) => {
  res.json({ code: req.params.code, percent: 10 });
});
