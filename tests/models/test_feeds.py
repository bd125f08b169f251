import threading

import numpy as np
import pytest
import torch

from cortally.mlproject.models.feeds import Feed

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
BATCHES = [np.array([3, 1]), np.array([0, 4]), np.array([2])]


def test_reading_ahead_gives_each_batch_its_own_rows_from_another_thread():
    threads = []

    def read(rows):
        threads.append(threading.get_ident())
        return rows * 10.0

    feed = Feed(read, lambda x: x + 1, DEVICE, ahead=True)
    assert [feed(rows).tolist() for rows in feed.in_turn(BATCHES)] == [[31, 11], [1, 41], [21]]
    assert len(threads) == 3
    assert threading.get_ident() not in threads
    for _ in feed.in_turn(BATCHES):
        assert feed(np.array([7])).tolist() == [71]


def test_a_failed_read_reaches_the_caller():
    def read(rows):
        raise OSError("The disk is gone.")

    with pytest.raises(OSError, match="disk is gone"):
        list(Feed(read, lambda x: x, DEVICE, ahead=True).in_turn(BATCHES))
