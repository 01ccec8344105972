"""Django REST framework's fixtures are Django projects."""

import runpy
from pathlib import Path

runpy.run_path(str(Path(__file__).with_name("ask_django.py")), run_name="__main__")
