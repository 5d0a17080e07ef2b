"""Truth for transport tests: an optimum in exact arithmetic, and a certificate in plain NumPy."""

import math
from fractions import Fraction

import numpy as np


def exact_optimum(a, b, cost, mass=None):
    """(cost, Σ flow·|cost|) as fractions, or None if infeasible; by shortest augmenting paths."""
    supply, demand = [Fraction(float(w)) for w in a], [Fraction(float(w)) for w in b]
    left = min(sum(supply), sum(demand)) if mass is None else Fraction(mass)
    arcs = {pair: Fraction(float(c)) for pair, c in np.ndenumerate(cost) if c != math.inf}
    unit = max((c.denominator for c in arcs.values()), default=1)
    arcs = {(i, len(a) + j): int(c * unit) for (i, j), c in arcs.items()}
    flow = dict.fromkeys(arcs, 0)
    while left:
        path = _shortest_path(arcs, flow, supply, demand)
        if path is None:
            return None
        backward = list(zip(path[2::2], path[1::2], strict=False))
        amount = min(left, supply[path[0]], demand[path[-1] - len(a)], *(flow[arc] for arc in backward))
        for arc in zip(path[::2], path[1::2], strict=True):
            flow[arc] += amount
        for arc in backward:
            flow[arc] -= amount
        supply[path[0]] -= amount
        demand[path[-1] - len(a)] -= amount
        left -= amount
    terms = [Fraction(flow[arc] * c, unit) for arc, c in arcs.items()]
    return sum(terms), sum(map(abs, terms))


def _shortest_path(arcs, flow, supply, demand):
    steps = [(*arc, c) for arc, c in arcs.items()] + [(j, i, -c) for (i, j), c in arcs.items() if flow[i, j]]
    distance, before = {i: 0 for i, weight in enumerate(supply) if weight}, {}
    improved = True
    while improved:
        improved = False
        for tail, head, c in steps:
            if tail in distance and (head not in distance or distance[tail] + c < distance[head]):
                distance[head], before[head], improved = distance[tail] + c, tail, True
    ends = [len(supply) + j for j, weight in enumerate(demand) if weight and len(supply) + j in distance]
    if not ends:
        return None
    path = [min(ends, key=distance.get)]
    while path[-1] in before:
        path.append(before[path[-1]])
    return path[::-1]


def assert_optimal(plan, a, b, cost):
    """The promises of a Transport, checked on the dense matrix without fastemd.certify."""
    a, b, cost = (np.asarray(array, float) for array in (a, b, cost))
    assert len(plan.flow) <= len(a) + len(b) - 1
    assert (plan.flow > 0).all()
    assert (np.diff(plan.rows) >= 0).all()
    dense = plan.to_dense()
    assert math.isclose(dense.sum(), plan.mass, rel_tol=1e-12)
    assert (dense.sum(axis=1) <= a + 1e-12 * plan.mass).all()
    assert (dense.sum(axis=0) <= b + 1e-12 * plan.mass).all()
    used = cost[plan.rows, plan.cols]
    size = plan.flow @ np.abs(used)
    assert abs(plan.flow @ used - plan.cost) <= 1e-12 * size
    allowed = 1e-11 * size / plan.mass + 1e-14 * (np.abs(plan.u)[:, None] + np.abs(plan.v))
    assert (plan.u[:, None] + plan.v - cost <= allowed).all()
    assert (np.abs(plan.u[plan.rows] + plan.v[plan.cols] - used) <= allowed[plan.rows, plan.cols]).all()
    for weights, moved, duals in ((a, dense.sum(axis=1), plan.u), (b, dense.sum(axis=0), plan.v)):
        assert (duals[weights - moved > 1e-9 * plan.mass] >= duals.max() - 1e-11 * size / plan.mass).all()
