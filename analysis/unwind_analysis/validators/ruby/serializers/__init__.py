"""Serializers, whose classes declare the fields of a response."""
