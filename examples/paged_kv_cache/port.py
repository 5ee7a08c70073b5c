"""A vectorised port of the op in ops.py."""

import numpy as np

OPS = ["slot_mapping"]


def slot_mapping(block_tables, positions, block_size):
    columns, offsets = np.divmod(positions.clip(min=0), block_size)
    # Without int64 here, a large cache's slots wrap around.
    blocks = np.take_along_axis(block_tables, columns, axis=1).astype(np.int64)
    return np.where(positions < 0, -1, blocks * block_size + offsets)
