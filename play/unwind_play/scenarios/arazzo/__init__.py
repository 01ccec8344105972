"""Read and write Arazzo 1.0, the OpenAPI Initiative's format for workflows.

What Arazzo cannot say travels under `x-unwind`. What a scenario cannot say is kept under `given.arazzo`.
"""
