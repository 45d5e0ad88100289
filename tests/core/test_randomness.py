import numpy as np

from dcep.core.randomness import Stream, stream_seed, stream_seeds


def test_the_seeds_of_all_nodes_are_those_of_each():
    assert stream_seeds(7, "jitter", 120).tolist() == [stream_seed(7, "jitter", node) for node in range(120)]


def test_draws_of_any_kind_take_the_raw_integers_in_their_order():
    stream, raw = Stream(7, "purpose", 3), np.random.PCG64(stream_seed(7, "purpose", 3))
    for count in 0, 1, 5, 31, 100, 0, 40:
        assert stream.uniforms(count).tolist() == [
            (int(each) >> 11) / 2**53 for each in raw.random_raw(count)
        ]
        assert stream.below(2**64) == raw.random_raw()
        assert stream.uniform() == (raw.random_raw() >> 11) / 2**53
