"""Turn a Spec into the design of one service: what every kit builds, in no stack's terms.

A design has a safe name for everything, a named model for each object, and a gap for all that the Spec
leaves open. Kits see only the design, so that none can forget a check on the Spec's text.
"""
