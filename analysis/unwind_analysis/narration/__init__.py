"""Put a flow into words: as an outline for editors, as Markdown, and as a Mermaid sequence diagram.

All of it is plain functions of a `Flow`, and the project's text stays text in each.
"""
