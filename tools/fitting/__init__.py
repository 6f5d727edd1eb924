"""Fits the router's models. Importing this puts src/ and tests/ on the path."""

import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
PACKAGE = REPOSITORY / "src" / "singular"
sys.path[:0] = [str(PACKAGE.parent), str(REPOSITORY / "tests")]
