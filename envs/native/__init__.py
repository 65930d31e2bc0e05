"""How Python functions become machine code: the only place that touches Numba itself."""
