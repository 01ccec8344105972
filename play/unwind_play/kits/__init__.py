"""Kits: how a design becomes the files of a service in one stack."""
