"""Bad input is named, with its place in the batch."""

import math

import pytest
from tensors import points, weights

import fastemd
import fastemd.torch as losses


def spoiled(tensor, index, value):
    tensor = tensor.detach().clone()
    tensor[index] = value
    return tensor


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda x, a: losses.wasserstein(spoiled(x, (1, 2, 0), math.nan), x),
            ValueError,
            r"x holds NaN at \[1, 2, 0\]",
        ),
        (
            lambda x, a: losses.wasserstein(x, x, None, spoiled(a, (1, 3), -1)),
            ValueError,
            r"y_weights holds -1.0 at \[1, 3\]",
        ),
        (
            lambda x, a: losses.wasserstein(x, x, spoiled(a, 1, 0)),
            ValueError,
            r"x_weights sums to 0 at \[1, :\]",
        ),
        (lambda x, a: losses.wasserstein(x, x, a[:, :3]), ValueError, r"x_weights has shape \(2, 3\)"),
        (lambda x, a: losses.wasserstein(x, x[..., :2]), ValueError, "expected equal last axes"),
        (lambda x, a: losses.wasserstein(x, points(3, 4, 3)), ValueError, r"y has batch axes \(3,\)"),
        (lambda x, a: losses.wasserstein(x[:, :0], x), ValueError, "at least one point"),
        (lambda x, a: losses.wasserstein(x, x, p=0.5), ValueError, "p is 0.5"),
        (lambda x, a: losses.wasserstein(x, x, metric="l2"), ValueError, "metric is 'l2'"),
        (
            lambda x, a: losses.wasserstein(x, spoiled(x, (1, 2), 0), metric="cosine"),
            ValueError,
            r"y .* at \[1, 2\]",
        ),
        (lambda x, a: losses.wasserstein(x * 1j, x), TypeError, "x holds complex numbers"),
        (
            lambda x, a: losses.wasserstein_1d(a, spoiled(a, (0, 1), math.inf)),
            ValueError,
            r"v holds inf at \[0, 1\]",
        ),
        (lambda x, a: losses.emd(a, None, x), ValueError, r"a\[0\] sums to"),
        (lambda x, a: losses.emd(a, a, x), ValueError, r"b has shape \(2, 4\); expected \(..., 3\)"),
        (
            lambda x, a: losses.emd(None, None, spoiled(x, (1, 0, 2), math.nan)),
            ValueError,
            r"cost\[1\] holds NaN at \[0, 2\]",
        ),
        (lambda x, a: losses.emd(None, None, spoiled(x, (1, 0), math.inf)), fastemd.InfeasibleError, "1"),
        (
            lambda x, a: losses.emd(None, None, x[0].to_sparse()),
            TypeError,
            "cost is a torch.sparse_coo tensor",
        ),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call(points(2, 4, 3), weights(2, 4))
