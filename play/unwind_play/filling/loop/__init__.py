"""Fill a generated service in rounds, until it is verified.

After each round every *source* tries the service. What fails is a counterexample, which goes into the
prompts of the holes that it reaches. A refill is tried on a draft, and written only if it helps and
nothing gets worse.
"""
