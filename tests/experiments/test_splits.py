import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from evofeat.experiments.splits import deal_folds, split_rows


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 40), min_size=2, max_size=8), st.integers(0, 99))
def test_folds_are_stratified_and_every_training_part_has_every_class(sizes, seed):
    y = np.repeat(np.arange(len(sizes)), sizes)
    folds = deal_folds(y, seed)
    for fold in range(5):
        held_out = np.bincount(y[folds == fold], minlength=len(sizes))
        assert (abs(held_out - np.array(sizes) / 5) < 1).all()
        assert (held_out < sizes).all()
    assert sorted(np.concatenate(split_rows(y, seed))) == list(range(len(y)))


def test_the_split_is_frozen():
    """Stored results rest on it: changing it means raising `protocol.PROTOCOL`."""
    y = np.arange(20) % 2
    assert split_rows(y, 0)[1].tolist() == [1, 2, 9, 18]
    assert split_rows(y, 1)[1].tolist() != [1, 2, 9, 18]
