"""Hono, Drizzle and Zod: how a design and its programs are spelled in TypeScript."""

from unwind_play.stacks.hono.stack import HonoStack

STACK = HonoStack()
