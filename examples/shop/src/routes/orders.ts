import { eq } from "drizzle-orm";
import { type Request, type Response, Router } from "express";
import { z } from "zod";
import { db } from "../db/client.js";
import { orders, products } from "../db/schema.js";
import { validate } from "../middleware/validate.js";

const NewOrder = z.object({
  productId: z.number().int(),
  quantity: z.number().int().min(1).default(1),
});
const Payment = z.object({ method: z.enum(["card", "transfer"]) });

export const ordersRouter = Router();

ordersRouter.get("/", listOrders);
ordersRouter.post("/", validate(NewOrder), createOrder);
ordersRouter.get("/:id", getOrder);
ordersRouter.post("/:id/pay", validate(Payment), payOrder);

async function listOrders(_req: Request, res: Response) {
  res.json(await db.select().from(orders));
}

async function createOrder(req: Request, res: Response) {
  const [product] = await db.select().from(products).where(eq(products.id, req.body.productId));
  if (!product) {
    res.status(422).json({ error: "No such product" });
    return;
  }
  const [order] = await db.insert(orders).values(req.body).returning();
  res.status(201).json(order);
}

async function getOrder(req: Request, res: Response) {
  const order = await findOrder(req);
  if (!order) {
    res.status(404).json({ error: "No such order" });
    return;
  }
  res.json(order);
}

async function payOrder(req: Request, res: Response) {
  const order = await findOrder(req);
  if (order?.status !== "pending") {
    res.status(409).json({ error: "There is no pending order with this id" });
    return;
  }
  const [paid] = await db.update(orders).set({ status: "paid" }).where(eq(orders.id, order.id)).returning();
  res.json(paid);
}

async function findOrder(req: Request) {
  const [order] = await db.select().from(orders).where(eq(orders.id, Number(req.params.id) || 0));
  return order;
}
