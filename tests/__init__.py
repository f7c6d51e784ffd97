import os

# No test or fuzzer, nor any process that one starts, may touch the user's cache. Nor may code
# from one test serve in another, which has patched the compiler. Tests of the cache bring a folder.
os.environ["JUPYTER_JIT_CACHE_DIR"] = os.devnull
