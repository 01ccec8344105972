"""What the generated suites test, in no stack's terms. `plan.plan_text` is the way in.

The plan is JSON, and a kit's suites run it. `docs/generated-tests.md` is the manual.
"""
