# ruff: noqa: B023 - the twins make each call at once
"""POT's calls on a matrix or on point clouds."""

import numpy as np
import ot as peer
import pytest
from numpy import inf, nan
from scipy.sparse import coo_array, csr_array

import fastemd
import fastemd.compat.pot as ot

TWINS = ot, peer
h, S = np.array([0.5, 0.5]), np.array([[0.0, 1], [1, 0]])
PRODUCTS = np.outer([1.0, 2, 3], [1, 2, 3])


def problem(rng):
    n, m = rng.integers(2, 30, 2)
    return rng.dirichlet(np.ones(n)), rng.dirichlet(np.ones(m)), rng.normal(size=(n, m)) + 5


def clouds(rng):
    a, b, _ = problem(rng)
    return rng.normal(size=(len(a), 3)), rng.normal(size=(len(b), 3)), a, b


def without_duals(result):
    return result[0], {key: value for key, value in result[1].items() if key not in "uv"}


@pytest.mark.parametrize("options", [{}, {"log": True}])
@pytest.mark.parametrize("name", ["emd", "emd2"])
def test_matrix(twins, rng, name, options):
    a, b, M = problem(rng)
    for args in [
        (a, b, M),
        (3 * a, 3 * b, M.T.copy().T),
        (a, [], M),
        (None, b, M.astype(np.float32)),
        (list(a), list(b), M.tolist()),
        (a, b * (1 + 1e-7), np.ma.array(M, mask=M > 6)),
    ]:
        twins.agree(lambda ot: getattr(ot, name)(*args, **options))
    twins.agree(lambda ot: getattr(ot, name)(a.astype(np.float32), b, M, **options), 1e-5)
    twins.agree(lambda ot: getattr(ot, name)([], list(b), M.astype(np.float32), **options), 1e-5)
    twins.agree(lambda ot: getattr(ot, name)(a, 7 * b, M, check_marginals=False, **options))
    twins.agree(lambda ot: getattr(ot, name)(2 * a, [], M, check_marginals=False, **options))


@pytest.mark.parametrize("options", [{}, {"log": True}, {"return_matrix": True}])
def test_many_targets(twins, rng, options):
    a, b, M = problem(rng)
    targets = rng.dirichlet(np.ones(len(b)), 3).T
    twins.agree(lambda ot: ot.emd2(a, targets, M, **options))


@pytest.mark.parametrize("form", [coo_array, csr_array])
def test_sparse_costs(twins, rng, form):
    a, b, M = problem(rng)
    sparse = form(np.where((ot.emd(a, b, -M) > 0) | (rng.random(M.shape) < 0.5), M, 0))
    twins.agree(lambda ot: ot.emd(a, b, sparse, log=True))
    twins.agree(lambda ot: ot.emd2(a, b, sparse, return_matrix=True, potentials_init=(a, b)))


def test_duals_of_empty_bins_are_feasible_and_centred(rng):
    a, b, M = problem(rng)
    a[0] = b[-1] = 0
    a, b = a / a.sum(), b / b.sum()
    cost, log = ot.emd2(a, b, M, log=True, center_dual=False)
    assert (log["u"][:, None] + log["v"] <= M + 1e-12).all()
    assert [a @ log["u"], b @ log["v"]] == pytest.approx([cost / 2] * 2)


def test_warm_start(twins, rng):
    a, b, M = problem(rng)
    log = ot.emd(a, b, M + rng.random(M.shape), log=True)[1]
    twins.agree(lambda ot: ot.emd(a, b, M, potentials_init=(log["u"], log["v"])))
    twins.agree(lambda ot: ot.emd2(a, b, M, potentials_init=(log["u"], log["v"])))
    with pytest.raises(ValueError, match="potentials_init has shapes"):
        ot.emd(a, b, M, potentials_init=(log["u"][1:], log["v"]))


def test_integer_weights_are_never_truncated():
    with pytest.warns(UserWarning, match="Input histogram consists of integer"):
        whole, split = ot.emd(np.array([2, 1]), np.array([1, 2]), S), ot.emd(np.array([1, 0]), h, S)
    assert (whole.dtype, whole.tolist()) == (np.dtype(int), [[1, 1], [0, 1]])
    assert split.tolist() == [[0.5, 0.5], [0, 0]]


def test_threads_are_deprecated():
    for call in (ot.emd, ot.emd2):
        with pytest.warns(DeprecationWarning, match="numThreads"):
            call(h, h, S, numThreads=2)


@pytest.mark.parametrize("name", ["emd", "emd2"])
@pytest.mark.parametrize(
    ("a", "match"),
    [(np.ones(3) / 3, "Dimension mismatch"), (2 * h, "same sum"), (h + 1e-6, "same sum")],
)
def test_bad_weights(twins, name, a, match):
    twins.refuse(lambda ot: getattr(ot, name)(a, h, S), AssertionError, match)


@pytest.mark.parametrize("metric", ["sqeuclidean", "euclidean", "cityblock"])
def test_lazy(twins, rng, metric):
    x, y, a, b = clouds(rng)
    twins.agree(lambda ot: ot.emd2_lazy(x, y, metric=metric, return_matrix=False))
    if metric != "cityblock":  # whose optimal plans tie
        twins.agree(lambda ot: ot.emd2_lazy(x, y, a, b, metric))
        twins.agree(lambda ot: ot.emd2_lazy(x, y, a, b, metric, log=True, return_matrix=False))


def test_bad_clouds(twins):
    twins.refuse(lambda ot: ot.emd2_lazy(S, S, metric="cosine"), ValueError)
    twins.refuse(lambda ot: ot.emd2_lazy(S, PRODUCTS), ValueError)
    twins.refuse(lambda ot: ot.emd2_lazy(S, S, h, 2 * h), AssertionError)
    twins.refuse(lambda ot: ot.solve_sample(S, S, metric="cosine", lazy=True), ValueError)


def attributes(result):
    names = "value value_linear value_quad plan sparse_plan lazy_plan potentials potential_a potential_b"
    return {
        name: getattr(result, name) for name in f"{names} marginals marginal_a marginal_b status log".split()
    }


def test_solve(twins, rng):
    a, b, M = problem(rng)
    twins.agree(lambda ot: attributes(ot.solve(M, a, b)))
    twins.agree(lambda ot: attributes(ot.solve(M, b=b, reg=0, max_iter=10**6)))
    twins.agree(lambda ot: attributes(ot.solve(M.astype(np.float32), b=b)), 1e-5)


@pytest.mark.parametrize(
    "options", [{}, {"lazy": True}, {"metric": "euclidean"}, {"metric": "cosine"}, {"metric": "minkowski"}]
)
def test_solve_sample(twins, rng, options):
    x, y, a, b = clouds(rng)
    twins.agree(lambda ot: attributes(ot.solve_sample(x, y, a, b, **options)))


def test_result_outlives_changes_to_its_weights():
    a = np.array([0.25, 0.75])
    expected, result = ot.solve(S, a).potential_a, ot.solve(S, a)
    a[:] = 1, 0
    assert result.potential_a.tolist() == expected.tolist()


@pytest.mark.parametrize("option", [{"reg": 0.1}, {"unbalanced": 1.0}, {"method": "sinkhorn"}])
def test_inexact_transport_is_refused(option):
    for call in (lambda: ot.solve(S, **option), lambda: ot.solve_sample(S, S, **option)):
        with pytest.raises(NotImplementedError, match=f"only exact.*{next(iter(option))}="):
            call()
    with pytest.raises(AttributeError, match="only exact transport"):
        ot.sinkhorn(h, h, S, 0.1)


@pytest.mark.parametrize("name", ["partial_wasserstein", "partial_wasserstein2"])
def test_partial(twins, rng, name):
    a, b, M = problem(rng)
    for args in (
        (a, b, M, 0.4),
        (a, 3 * b, M, 0.9, 2),
        ([], list(b), M, 0.37),
        (0.9 * a, b / 2, M),
    ):
        twins.agree(lambda ot: getattr(ot.partial, name)(*args))
    twins.agree(lambda ot: getattr(ot.partial, name)(*map(np.float32, (a, b, M)), 0.4), 1e-5)
    twins.agree(lambda ot: without_duals(getattr(ot.partial, name)(a, b, M, 0.4, log=True, numItermax=10**6)))
    assert not np.any(getattr(ot.partial, name)(a, b, M, 0))
    log = getattr(ot.partial, name)(a, b, M, 0.4, log=True)[1]
    assert (log["u"][:, None] + log["v"] <= M + 1e-12).all()


@pytest.mark.parametrize(("a", "m"), [(h, -0.1), (h, 1.1), (3 * h, None)])
def test_bad_partial_mass(twins, a, m):
    twins.refuse(lambda ot: ot.partial.partial_wasserstein(a, h, S, m), ValueError, "Problem infeasible")


def test_unknown_keyword(twins):
    twins.refuse(lambda ot: ot.partial.partial_wasserstein(h, h, S, 0.5, mass=1), TypeError, "mass")


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ((h, h, [[inf, 1], [1, 0]]), 1),
        ((h, h, -S - 5), -6),
        (([1e9 + 0.1, 2e9 + 0.2], [2e9 + 0.2, 1e9 + 0.1], S), 1e9 + 0.1),
        (([1e15, 2e15], [2e15 + 1, 1e15], S), 1e15),
        (([], [], [[1e18, 2, 3], [2, 4, 6], [3, 6, 9]]), 10 / 3),
        (([], [], PRODUCTS * 1e-20), 10e-20 / 3),
        (([0.5, 0.5], [0.5, 0.5], np.array([[1, 2], [2, 1]])), 1),
    ],
)
def test_pots_wrong_values(args, expected):
    assert ot.emd2(*args) == pytest.approx(expected, rel=1e-12, abs=0)
    plan = ot.emd(*args)
    assert plan[plan > 0] @ np.asarray(args[2])[plan > 0] == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize("call", [ot.emd, ot.emd2])
@pytest.mark.parametrize(
    ("args", "error", "match"),
    [
        ((h * 1e-7, h * 5e-7, S + 1), AssertionError, "same sum"),
        (([1.5, -0.5], h, S), ValueError, "a holds -0.5"),
        ((h, [nan, 1], S), ValueError, "b holds NaN"),
        ((0 * h, 0 * h, S), ValueError, "a sums to 0"),
        (([], [], np.zeros((0, 0))), ValueError, "nothing to compare"),
        ((h, h, S + nan), ValueError, "NaN"),
        ((h, h, [[inf, inf], [0, 0]]), fastemd.InfeasibleError, "no solution"),
    ],
)
def test_pots_silent_failures(call, args, error, match):
    with pytest.raises(error, match=match):
        call(*args)


def test_there_is_no_iteration_cap(rng):
    M = ot.dist(*rng.random((2, 8, 2)))
    assert ot.emd([], [], M, numItermax=2).sum() == pytest.approx(1)
    assert ot.emd2([], [], M, numItermax=2) == pytest.approx(peer.emd2([], [], M))


@pytest.mark.parametrize(
    "args", [(h, h, -S - 1, 0.5), ([], [], np.zeros((4, 4)), 0.25), ([], [], np.ones((6, 7)), 1)]
)
def test_partial_plans_move_the_mass_asked_for(args):
    assert ot.partial.partial_wasserstein(*args).sum() == pytest.approx(args[3], rel=1e-12)


def test_scaler_applies_to_both_clouds():
    assert ot.solve_sample(S, S + 1, scaler=lambda points: 3 * points).value == pytest.approx(18)
