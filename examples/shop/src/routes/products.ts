import { eq } from "drizzle-orm";
import { Router } from "express";
import { z } from "zod";
import { db } from "../db/client.js";
import { products } from "../db/schema.js";
import { requireRole } from "../middleware/auth.js";
import { validate } from "../middleware/validate.js";

const NewProduct = z.object({
  name: z.string().min(1),
  priceCents: z.number().int().positive(),
});

export const productsRouter = Router();

productsRouter.get("/", async (_req, res) => {
  res.json(await db.select().from(products));
});

productsRouter.get("/:id", async (req, res) => {
  const [product] = await db.select().from(products).where(eq(products.id, Number(req.params.id) || 0));
  if (!product) {
    res.status(404).json({ error: "No such product" });
    return;
  }
  res.json(product);
});

productsRouter.post("/", requireRole("admin"), validate(NewProduct), async (req, res) => {
  const [product] = await db.insert(products).values(req.body).returning();
  res.status(201).json(product);
});
