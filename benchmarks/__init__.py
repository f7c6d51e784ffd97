"""Benchmarks. Run `python -m benchmarks` on an otherwise idle machine."""

import os

# Every process compiles for itself, unless its benchmark is about the cache.
os.environ["JUPYTER_JIT_CACHE_DIR"] = os.devnull
