"""What Unwind knows of each stack that a kit can build on."""
