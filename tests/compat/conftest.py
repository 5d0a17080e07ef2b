import warnings

import numpy as np
import pytest
from scipy.sparse import issparse


def assert_alike(ours, theirs, rtol):
    """Equal in type, dtype, shape and keys, and close in value."""
    assert type(ours).__name__ == type(theirs).__name__
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in theirs:
            assert_alike(ours[key], theirs[key], rtol)
    elif isinstance(theirs, tuple | list):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair, rtol)
    elif issparse(theirs):
        assert_alike(ours.toarray(), theirs.toarray(), rtol)
    elif theirs is None or isinstance(theirs, str):
        assert ours == theirs
    else:
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        size = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
        np.testing.assert_allclose(ours, theirs, rtol=rtol, atol=rtol * size)


class Twins:
    """Makes one call on a drop-in and on its peer."""

    def __init__(self, ours, peer):
        self.ours, self.peer = ours, peer

    def peer_result(self, call):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return call(self.peer)

    def agree(self, call, rtol=1e-9):
        assert_alike(call(self.ours), self.peer_result(call), rtol)

    def refuse(self, call, error, match=None):
        with pytest.raises(error, match=match):
            self.peer_result(call)
        with pytest.raises(error, match=match):
            call(self.ours)


@pytest.fixture
def twins(request):
    return Twins(*request.module.TWINS)


@pytest.fixture(params=range(6))
def rng(request):
    return np.random.default_rng(request.param)
