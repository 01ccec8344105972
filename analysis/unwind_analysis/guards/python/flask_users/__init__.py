"""Flask's extensions that identify a user, and the decorators with which they demand one."""
