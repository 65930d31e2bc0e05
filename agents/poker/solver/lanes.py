"""Vectors of eight floats in the rows of a matrix. A square of them fits in the registers.

Nothing is fused or reordered, so the solver's results are the same on every processor.
"""

from envs.native import vectors
from envs.native.compiler import Array, kernel
from envs.native.vectors import Vector

LANES = 8


@kernel
def load(matrix: Array, row: int, column: int) -> Vector:
    return vectors.load(matrix, row * matrix.shape[1] + column, LANES)


@kernel
def store(matrix: Array, row: int, column: int, vector: Vector) -> None:
    vectors.store(matrix, row * matrix.shape[1] + column, vector)
