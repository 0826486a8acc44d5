"""A fast argsort of many rows."""

import numpy as np

_SPARE_BITS = 2**29 - 1


def sort_order(values: np.ndarray) -> np.ndarray:
    """The int32 positions that sort each row of finite float32 values.

    NumPy sorts values several times faster than positions. Widening to float64 leaves 29 bits empty, and the
    positions travel in those.
    """
    packed = values.astype(np.float64)
    bits = packed.view(np.int64)
    bits |= np.arange(values.shape[-1])
    packed.sort()
    return bits.astype(np.int32) & _SPARE_BITS
