"""A matrix product that adds into its result, which NumPy lacks."""

from scipy.linalg import get_blas_funcs

from pyccreact.arrays import Floats


def add_product(
    out: Floats, a: Floats, b: Floats, *, scale: float = 1.0, keep: float = 1.0
) -> None:
    """Set the C-ordered matrix `out` to `keep * out + scale * a @ b`, without temporaries."""
    if not out.flags.c_contiguous:
        raise ValueError("the result must be C-ordered")
    if out.size and a.size:
        # BLAS is column-major, so it is asked for the transpose, bᵀaᵀ.
        turn_b, turn_a = not b.flags.c_contiguous, not a.flags.c_contiguous
        gemm = get_blas_funcs("gemm", dtype=out.dtype)
        gemm(scale, b if turn_b else b.T, a if turn_a else a.T, keep, out.T, turn_b, turn_a, True)
    elif keep == 0:
        out[...] = 0
