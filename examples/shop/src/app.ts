import express, { Router } from "express";
import { API_PREFIX } from "./config.js";
import { requireRole } from "./middleware/auth.js";
import { ordersRouter } from "./routes/orders.js";
import { productsRouter } from "./routes/products.js";

export function createApp() {
  const api = Router();
  api.use("/products", productsRouter);
  api.use("/orders", requireRole("customer"), ordersRouter);

  const app = express();
  app.use(express.json());
  app.get("/health", (_req, res) => {
    res.json({ status: "ok" });
  });
  app.use(API_PREFIX, api);
  return app;
}
