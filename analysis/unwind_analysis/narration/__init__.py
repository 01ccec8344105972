"""Put a flow into words: as an outline for editors, as Markdown, and as a Mermaid sequence diagram.

Those are plain functions of a `Flow`, and the project's text stays text in each. `choosing` and `hierarchy`
find what there is to show.
"""
