"""Turn a HAR file into scenarios that replay, and that hold none of its secrets or personal data.

Each value of a request becomes a capture if an earlier answer gave it, a stand-in if it is sensitive, and
otherwise stays. Answers are read for what they give and for what is sensitive, and are never copied.
"""
