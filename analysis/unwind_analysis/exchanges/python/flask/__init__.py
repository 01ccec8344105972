"""Flask and Quart, with the extensions that describe a view's input and output.

The request is a global, so what stands for it outlives one exchange. Each decorator is applied anew to the
rest of the chain, which makes it a step of its own. What the view returns goes back up through them all.
"""
