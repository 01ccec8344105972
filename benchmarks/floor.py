"""The yardstick for a cold scan: start Python, parse the listed files, and do nothing else."""

import sys
from pathlib import Path

from tree_sitter_language_pack import get_parser

if __name__ == "__main__":
    parser = get_parser("python" if sys.argv[1] == ".py" else "javascript")
    for name in sys.stdin.read().splitlines():
        parser.parse(Path(name).read_bytes())
