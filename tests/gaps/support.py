import json

from tests.support import in_process, write_files

ORDERS = """
    const express = require("express");
    const mongoose = require("mongoose");
    const app = express();
    const Order = mongoose.model("Order", new mongoose.Schema({ total: Number, quantity: Number }));

    function discounted(total) {
      if (total > 10000) {
        return total * 0.95;
      }
      return total;
    }

    async function placeOrder(req, res) {
      if (req.body.quantity > 40) {
        return res.sendStatus(422);
      }

      if (req.body.email === "boss@example.com") {
        return res.sendStatus(403);
      }
      res.status(201).json(await Order.create({ total: discounted(req.body.total) }));
    }

    app.post("/orders", placeOrder);
    app.get("/orders", async (req, res) => {
      // HACK: the mobile app cannot page
      res.json(await Order.find());
    });
    app.get("/health", (req, res) => res.sendStatus(200));
"""
PLACE = "endpoint:app.js:POST /orders"
LIST = "endpoint:app.js:GET /orders"


def shop(root):
    return write_files(root, {"app.js": ORDERS})


def gaps(root, *options):
    return in_process("gaps", root, *options)


def listed(root, *options):
    # Notes on skipped files follow the JSON.
    return json.JSONDecoder().raw_decode(gaps(root, "--json", *options))[0]["gaps"]


def about(found, words):
    (gap,) = (one for one in found if words in one["subject"] and "parent" not in one)
    return gap


def register(root):
    return json.loads((root / "docs/unwind/gaps/register.json").read_text())["gaps"]


def saved(root, name):
    data = json.loads((root / "docs/unwind/spec.json").read_text())
    return next(one for key in ("endpoints", "operations") for one in data[key] if one["id"] == name)


def snapshot(root):
    return {one: one.read_bytes() for one in root.rglob("*") if one.is_file()}
