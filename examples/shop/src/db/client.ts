import { sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/libsql";
import { products } from "./schema.js";

export const db = drizzle(":memory:");

export async function createTables() {
  await db.run(sql`
    create table products (
      id integer primary key autoincrement,
      name text not null,
      price_cents integer not null
    )`);
  await db.run(sql`
    create table orders (
      id integer primary key autoincrement,
      product_id integer not null references products (id),
      quantity integer not null,
      status text not null default 'pending'
    )`);
  await db.insert(products).values({ name: "Teapot", priceCents: 2400 });
}
