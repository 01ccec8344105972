"""Simulate one language's start-up, and link what the framework models recorded.

Entry points run first, then each module that has a candidate site, then each function whose sites have still
not run. All reads are recorded, so a result stays in use until something that it read has changed.
"""

from unwind_analysis.boot.run import Boot, boot

__all__ = ["Boot", "boot"]
