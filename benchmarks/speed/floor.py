"""The yardstick: start Python, parse the listed files with the named grammar, and do nothing else."""

import sys
from pathlib import Path
from typing import cast

from tree_sitter_language_pack import SupportedLanguage, get_parser

if __name__ == "__main__":
    parser = get_parser(cast(SupportedLanguage, sys.argv[1]))
    for name in Path(sys.argv[2]).read_text().splitlines():
        parser.parse(Path(name).read_bytes())
