"""The rules of hold'em, as kernels on one table."""
