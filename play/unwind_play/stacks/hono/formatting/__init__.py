"""Lay TypeScript out as Prettier does, so that generating needs no Node.

It knows the constructs that the stack and the shipped recipes write, and leaves any other as it was written.
Text is parsed with tree-sitter, turned into groups that each fit on a line or break, and printed.
"""
