"""This extension is asked as Flask is."""

from ask_flask import main

main()
