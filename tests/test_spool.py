from contextlib import closing

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import generators

from skillkit.support.spool import Spool
from skillkit.throws import Shard, Throws, no_states


@given(generators, st.lists(st.integers(0, 30), min_size=1, max_size=4))
def test_each_bin_gives_back_its_own_throws_in_order(random, sizes):
    parts = [Throws(random.integers(3, size=n), random.random((n, 2)), np.arange(n), no_states(n)) for n in sizes]
    whole = Throws.join(parts)
    with closing(Spool()) as spool:
        for part in parts:
            spool.scatter(part.group, part)
        for group in np.unique(whole.group):
            np.testing.assert_equal(
                tuple(Throws.join(Throws.read(spool, group))), tuple(whole.take(whole.group == group))
            )


@given(generators, st.integers(5, 300))
def test_chunks_by_state_keep_each_groups_order_and_gather_like_groups(random, most_rows):
    group = random.permutation(np.arange(240) % 12)
    whole = Throws(group, random.random((240, 2)), 10 * (group % 2) + random.integers(10, size=240), no_states(240))
    chunks = list(Shard.of(whole, np.ones(12)).chunks_by_state(most_rows))
    np.testing.assert_equal(tuple(Throws.join(chunks).by_group()), tuple(whole.by_group()))
    assert max(chunk.size for chunk in chunks) <= most_rows
    mixed = [chunk for chunk in chunks if np.ptp(chunk.group % 2)]
    assert sum(chunk.size for chunk in mixed) <= 3 * most_rows + 20
