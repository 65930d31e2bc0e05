"""Compiling, with Numba and LLVM. It is imported only when the cache lacks some code."""
