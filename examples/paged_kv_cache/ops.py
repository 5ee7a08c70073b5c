"""An op of one's own: where a paged KV cache keeps each token of a batch.

portproof check examples/paged_kv_cache/port.py --op-file examples/paged_kv_cache/ops.py
"""

import numpy as np
from hypothesis import strategies as st

from portproof import Cases, Op, Sweep, case, require, results


def slot_mapping(block_tables, positions, block_size):
    """The slot of the cache that each token is written to.

    `block_tables` is int32 `[requests, blocks]`: the blocks that each request owns, in order.
    `positions` is int32 `[requests, tokens]`: each token's place in its request, or −1 for padding.
    A token's slot is its block × `block_size` + its offset in that block, and may exceed 2^31.
    Padding gets the slot −1. A position past the request's last block is refused.
    """
    slots = np.full(positions.shape, -1, np.int64)
    for (request, token), position in np.ndenumerate(positions):
        if position >= 0:
            block, offset = divmod(int(position), block_size)
            slots[request, token] = int(block_tables[request, block]) * block_size + offset
    return slots


def batch(block_tables, positions, block_size):
    arrays = np.array(block_tables, np.int32), np.array(positions, np.int32)
    return {"block_tables": arrays[0], "positions": arrays[1], "block_size": block_size}


def random_batch(requests, blocks, tokens, block_size, seed):
    """No block has two owners, and no request has a position twice."""
    rng = np.random.default_rng(seed)
    tables = rng.permutation(4 * requests * blocks)[: requests * blocks].reshape(requests, blocks)
    places = np.r_[np.full(tokens, -1), np.arange(blocks * block_size)]
    return batch(tables, [rng.permutation(places)[:tokens] for _ in tables], block_size)


def sibling(case, rng):
    """The same shapes with other contents, to catch what leaks from one call into the next."""
    shape = *case["block_tables"].shape, case["positions"].shape[1]
    return random_batch(*shape, case["block_size"], rng)


ONE = case("one token", **batch([[5]], [[3]], 16))
SERVING = case("a serving batch", **random_batch(32, 64, 8, 16, seed=0))
FIXED = [
    ONE,
    case("either side of a block's edge", **batch([[7, 2]], [[15, 16]], 16)),
    case("padding, and a size that is no power of 2", **batch([[1, 4], [3, 0]], [[-1], [13]], 12)),
    case("a slot past 2^31", **batch([[2**24]], [[1]], 128)),
    SERVING,
]
sizes = st.integers(1, 5), st.integers(1, 6), st.integers(1, 9), st.integers(1, 40)
BATCHES = Cases(lambda profile: FIXED, st.builds(random_batch, *sizes, st.integers(0, 2**16)))
BAD = Cases(lambda profile: [ONE.spoil("past the last block", positions=np.int32([[16]]))])


def every_position(profile):
    table = [np.arange(64)[::-1]]
    yield Sweep({"at": range(64 * 16)}, build=lambda at: batch(table, [[at]], 16))


op = Op(
    slot_mapping,
    group="KV cache",
    cases=BATCHES,
    read=results.ints,
    batched=("block_tables", "positions"),
    sibling=sibling,
    workloads=[SERVING],
)
op.matches("matches-reference", "Each token gets its offset in its own block.")
op.sweep("every-position", "So it does at each position of 64 blocks.", every_position)
op.refuses("refuses-a-missing-block", "A position past the last block is refused.", BAD)


@op.must("no-slot-is-shared")
def no_slot_is_shared(call, case):
    """No two tokens are written to one slot."""
    slots = call(**case)
    used = slots[slots >= 0]
    require(len(np.unique(used)) == len(used), "two tokens share a slot", actual=slots)
