"""Picks the entry point by the first word, so that a hook never pays for importing the others."""

from __future__ import annotations

import os
import sys

_ENTRY_POINTS = {
    "hook": "singular.hooks.main",
    "job": "singular.hooks.job_main",
    "serve": "singular.mcp.main",
    "index-worker": "singular.library.index_workers",
}


def main() -> None:
    words = sys.argv[1:]
    if words[:1] == ["hook"] or "CLAUDECODE" in os.environ:
        # A project could break TLS with these, and so hide a failed audit. The first import of hashlib reads them.
        for name in ("OPENSSL_CONF", "OPENSSL_MODULES", "OPENSSL_ENGINES"):
            os.environ.pop(name, None)
    module = _ENTRY_POINTS.get(words[0]) if words else None
    if module is None or (words[0] == "serve" and {"-h", "--help"} & set(words)):
        module = "singular.cli.main"
    else:
        del words[0]
    sys.exit(__import__(module, fromlist=["main"]).main(words))
