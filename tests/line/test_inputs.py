"""The forms that input takes, `axis`, `nan_policy`, and the messages for bad input."""

import math
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from fastemd import cdf_distance, wasserstein_1d

U, V, A = np.array([7.0, 0, 3, 100, 3]), np.array([5.0, 120, 1]), np.array([1.0, 2, 0, 4, 3])


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), offset=1)


def record_field(x):
    records = np.zeros(len(x), "f8,i4")
    records["f0"] = x
    return records["f0"]


FORMS = {
    "list": lambda x: x.tolist(),
    "tuple of ints": lambda x: tuple(map(int, x)),
    "fractions": lambda x: [Fraction(value) for value in x],
    "series": lambda x: pd.Series(x, index=range(len(x), 0, -1)),
    "nullable series": lambda x: pd.Series(x, dtype="Int64"),
    "strided": lambda x: np.repeat(x, 2)[::2],
    "reversed": lambda x: x[::-1].copy()[::-1],
    "unaligned and read-only": unaligned,
    "record field": record_field,
    "nothing masked": np.ma.array,
    **{
        dtype: lambda x, dtype=dtype: x.astype(dtype)
        for dtype in ["u1", "u8", "i1", "f2", "f4", ">f8", "g", "O"]
    },
}


@pytest.mark.parametrize("axis", [None, 0])
@pytest.mark.parametrize("form", FORMS)
def test_forms(form, axis):
    arguments = [FORMS[form](x) for x in (U, V, A)]
    assert wasserstein_1d(*arguments, p=2, axis=axis) == wasserstein_1d(U, V, A, p=2)
    assert all(np.array_equal(after, before) for after, before in zip(arguments, (U, V, A), strict=True))


def test_booleans_and_memory_maps(tmp_path):
    assert wasserstein_1d(np.array([True, False]), [True, True], np.array([True, True])) == 0.5
    np.save(tmp_path / "u.npy", U)
    assert wasserstein_1d(np.load(tmp_path / "u.npy", mmap_mode="r"), V) == wasserstein_1d(U, V)


def test_result_types():
    assert type(wasserstein_1d(U, V)) is type(cdf_distance(pd.Series(U), V)) is float
    assert wasserstein_1d(U, V, axis=0).shape == ()
    assert wasserstein_1d(np.ones((0, 4)), V, axis=-1).shape == (0,)


def test_masked_samples_are_left_out():
    u = np.ma.array([7, np.nan, 3, np.inf, 3], mask=[0, 1, 0, 1, 0])
    assert wasserstein_1d(u, V) == wasserstein_1d([7, 3, 3], V)
    assert wasserstein_1d(u, V, [1, np.nan, 2, 4, 3]) == wasserstein_1d([7, 3, 3], V, [1, 2, 3])
    assert wasserstein_1d(U, V, np.ma.array(A, mask=u.mask)) == wasserstein_1d([7, 3], V, [1, 3])
    table = np.ma.array([[1, 2, 9], [4, 5, 6]], mask=[[0, 0, 1], [0, 0, 0]])
    assert wasserstein_1d(table, [0], axis=1).tolist() == [1.5, 5]


def test_nan_policies():
    u = np.array([[1, np.nan, 3], [2, 4, 6]])
    assert wasserstein_1d(u, [0], axis=1, nan_policy="omit").tolist() == [2, 4]
    assert wasserstein_1d(u[0], [0], [3e-300, 1e300, 1e-300], nan_policy="omit") == pytest.approx(1.5)
    assert wasserstein_1d(pd.Series([1, None, 3], dtype="Int64"), [0], nan_policy="omit") == 2
    np.testing.assert_equal(wasserstein_1d(u, [0], axis=1, nan_policy="propagate"), [np.nan, 4])
    np.testing.assert_equal(wasserstein_1d(u[0], u, axis=1, nan_policy="propagate"), [np.nan] * 2)
    assert math.isnan(cdf_distance([0], [np.nan], nan_policy="propagate"))


@pytest.mark.parametrize(
    ("call", "options"),
    [(wasserstein_1d, {}), (wasserstein_1d, {"p": 2, "period": 3}), (cdf_distance, {"p": math.inf})],
)
@pytest.mark.parametrize(
    ("shapes", "axis"),
    [
        ([(30, 4), (50, 4), None, None], 0),
        ([(30, 4), (50, 4), (30,), (50, 4)], -2),
        ([(4, 30), (50,), (4, 30), (50,)], 1),
        ([(3, 1, 30), (1, 4, 9), None, (3, 1, 9)], -1),
        ([(3, 30, 2), (9, 2), (30,), (9, 1)], 1),
        ([(1, 30), (1, 9), (5, 30), None], 1),
    ],
)
@pytest.mark.parametrize("order", "CF")
def test_axis_equals_a_loop(call, options, shapes, axis, order):
    rng = np.random.default_rng(0)
    arrays = [shape and np.asarray(rng.random(shape), order=order) for shape in shapes]
    result = call(*arrays, axis=axis, **options)
    behind = axis if axis < 0 else axis - len(shapes[0])
    moved = [a if a is None or a.ndim == 1 else np.moveaxis(a, behind, -1) for a in arrays]
    assert result.shape == np.broadcast_shapes(*(a.shape[:-1] for a in moved if a is not None))
    for index in np.ndindex(result.shape):
        slices = [a if a is None else np.broadcast_to(a, result.shape + a.shape[-1:])[index] for a in moved]
        assert result[index] == call(*slices, **options)


def test_agreement_with_scipy():
    rng = np.random.default_rng(1)
    u, v, a, b = rng.normal(size=900), rng.normal(size=700), rng.random(900), rng.random(700)
    assert wasserstein_1d(u, v, a, b) == pytest.approx(scipy.stats.wasserstein_distance(u, v, a, b))
    assert cdf_distance(u, v, a, b, p=2) == pytest.approx(scipy.stats.energy_distance(u, v, a, b) / 2**0.5)
    assert cdf_distance(u, v, p=math.inf) == pytest.approx(scipy.stats.ks_2samp(u, v).statistic)


def test_as_a_vectorised_statistic():
    options = {"data": ([0.1, 2, 0.7, 1.1, 0.4], [1.5, 3, 2.2, 0.9]), "alternative": "greater"}
    ours = scipy.stats.permutation_test(statistic=wasserstein_1d, vectorized=True, **options)
    theirs = scipy.stats.permutation_test(
        statistic=scipy.stats.wasserstein_distance, vectorized=False, **options
    )
    assert ours.pvalue == theirs.pvalue
    np.testing.assert_allclose(ours.null_distribution, theirs.null_distribution)


TABLE = np.arange(6.0).reshape(2, 3)


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"u": [0, np.nan]}, ValueError, "u holds NaN at [1]; expected finite"),
        ({"v": [-np.inf], "nan_policy": "omit"}, ValueError, "v holds -inf at [0]"),
        ({"u": [np.nan, np.inf], "nan_policy": "propagate"}, ValueError, "u holds inf at [1]"),
        ({"u": [np.nan], "nan_policy": "omit"}, ValueError, "u has only NaN"),
        ({"u": [np.nan, 1], "u_weights": [1, 0], "nan_policy": "omit"}, ValueError, "u has only NaN"),
        ({"u": np.ma.masked_all(2)}, ValueError, "u is wholly masked"),
        ({"v": []}, ValueError, "v is empty"),
        ({"v": [], "v_weights": []}, ValueError, "v is empty"),
        ({"u": 3.0}, ValueError, "u has shape (); expected a 1-D sample"),
        ({"u": TABLE}, ValueError, "pass axis, and for points in several dimensions use wasserstein"),
        ({"u": [[1], [2, 3]]}, ValueError, "u has rows of different lengths"),
        ({"u": [1j]}, TypeError, "u holds complex numbers"),
        ({"v": ["1"]}, TypeError, "v holds text"),
        ({"v_weights": [1, None, 2]}, TypeError, "v_weights holds an object of type NoneType"),
        ({"v_weights": [1, -2, 1]}, ValueError, "v_weights holds -2.0 at [1]; expected finite, non-negative"),
        ({"v_weights": [1, 1, np.nan], "nan_policy": "omit"}, ValueError, "v_weights holds NaN at [2]"),
        ({"v_weights": [np.inf] * 3}, ValueError, "v_weights holds inf at [0]"),
        ({"v_weights": [0, 0, 0]}, ValueError, "v_weights sums to 0"),
        ({"v_weights": [1, 2]}, ValueError, "v_weights has shape (2,); expected (3,)"),
        ({"v_weights": 1}, ValueError, "v_weights has shape (); expected (3,)"),
        ({"p": 0.5}, ValueError, "p is 0.5; expected a number of at least 1"),
        ({"p": np.nan}, ValueError, "p is nan"),
        ({"p": "2"}, TypeError, "p is '2'; expected a real number"),
        ({"period": 0}, ValueError, "period is 0; expected a finite, positive"),
        ({"period": 1, "p": np.inf}, ValueError, "expected a finite p"),
        ({"nan_policy": "skip"}, ValueError, "nan_policy is 'skip'"),
        ({"workers": 0}, ValueError, "workers is 0"),
        ({"axis": 1}, ValueError, "axis is 1; expected one from -1 to 0"),
        ({"axis": 0.0}, TypeError, "axis is 0.0"),
        ({"u": TABLE, "axis": 0}, ValueError, "v has shape (3,), which lacks axis 0"),
        ({"u": TABLE, "v": TABLE.T, "axis": 0}, ValueError, "u has shape (3,) and v has shape (2,)"),
        ({"u": TABLE, "u_weights": [1, 1], "axis": 1}, ValueError, "u_weights has shape (2,); expected (3,)"),
        ({"u": TABLE, "u_weights": [1, -1, 1], "axis": 1}, ValueError, "u_weights holds -1.0 at [1];"),
        ({"u": TABLE, "v": [0, np.nan], "axis": 1}, ValueError, "v holds NaN at [1];"),
        ({"u": TABLE, "u_weights": TABLE > 2, "axis": 1}, ValueError, "u_weights sums to 0 at [0, :]"),
        ({"u": np.where(TABLE == 5, np.nan, 0), "axis": 1}, ValueError, "u holds NaN at [1, 2]"),
        ({"u": [1.7e308], "v": [-1.7e308]}, OverflowError, "beyond the range of float64"),
    ],
)
def test_messages(changes, error, message):
    with pytest.raises(error, match=re.escape(message)):
        wasserstein_1d(**{"u": U, "v": V, **changes})
