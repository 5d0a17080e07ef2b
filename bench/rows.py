"""The rows of the table: what is timed, on which families, against what, and the target."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from bench import dropins, families, ours, peers, problems
from bench.families import Clouds
from bench.peers import Peer, restated
from bench.timing import Contender


@dataclass(frozen=True)
class Baseline:
    """What a row is timed against in place of the fastest peer, on the row's problems unless stated."""

    name: str
    contender: Contender
    size: int | None = None
    source: tuple[Callable[..., problems.Problem], Any, str] | None = None  # draw, family, family name
    allowance: Callable[[float], float] = float  # from its time to the most that ours may take
    is_peer: bool = False  # runs under the time limit, and --reuse-peers may reuse its time


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    target: float | None
    size: int
    families: Mapping[str, Any]
    draw: Callable[..., problems.Problem]
    ours: Contender
    peers: tuple[Peer, ...] = ()
    prove: Callable[..., float] | None = None
    baseline: Baseline | None = None
    count: int = 1  # different problems to cycle through
    large: bool = False  # left out of --quick; its peers are screened at a quarter of the size
    screen: float = 2  # peers over this many times the best are dropped there
    budget: float = 0.08  # seconds of repeats
    tolerance: float = 1e-9
    fresh: bool = False  # run in a new interpreter, for its peak memory
    most_bytes: float | None = None
    cores: int = 1

    @property
    def floor(self) -> float:
        """The least ratio for any one family. An allowance binds every family in full."""
        if self.target is None:
            return 0
        if self.target > 1 or (self.baseline and self.baseline.allowance is not float):
            return max(1, self.target / 2)
        return self.target / 2


def pick(table: Mapping[str, Any], names: str = "", **changes: Any) -> dict[str, Any]:
    return {name: replace(table[name], **changes) for name in names.split() or table}


def line_rows() -> list[Row]:
    def row(n: int, chosen: Mapping[str, Any]) -> Row:
        return Row(
            f"1d-{n}", f"`wasserstein_1d`, n = {n:,}", 8, n, chosen, problems.line, ours.line, peers.LINE,
            ours.prove_line, count=max(1, min(512, 100_000 // n)), large=n > 100_000,
        )  # fmt: skip

    few = pick(families.LINE, "normal normal-p2-weighted few-values two-modes heavy-weighted")
    rows = [row(10**k, families.LINE if k < 7 else few) for k in range(1, 8)]
    sort = Baseline("np.sort", peers.numpy_sort)
    against_sort = [
        replace(
            base, name=f"1d-sort-{base.size}", title=f"{base.title}, p = 1", target=2, baseline=sort,
            families={name: family for name, family in base.families.items() if family.p == 1},
        )
        for base in rows[4:]
    ]  # fmt: skip
    axis = Row(
        "1d-axis", "`wasserstein_1d`, 300 columns of 1,000", 10, 1000, families.LINE, problems.table,
        partial(ours.line, axis=0), (*restated(peers.LINE[:2], problems.each_column), peers.POT_QUANTILES),
    )  # fmt: skip
    return [*rows, *against_sort, axis]


SQUARE = {name: family for name, family in families.ASSIGNMENT.items() if family.shape == "square"}
COUNTS = {8: 512, 32: 128, 128: 12, 512: 2}
AT_8192 = "random 2d-squared 64d-squared odd"


def matrix_rows() -> list[Row]:
    dense = [
        Row(
            f"emd-{n}", f"`emd`, n = {n:,}", target, n, pick(families.TRANSPORT, AT_8192 if n > 2048 else ""),
            problems.transport, ours.emd, peers.MATRIX, ours.prove_transport, count=COUNTS.get(n, 1),
            large=n > 512,
        )
        for n, target in {8: 1, 32: 2, 128: 4, 512: 4, 2048: 7, 8192: 12}.items()
    ]  # fmt: skip
    sparse = Row(
        "emd-sparse", "`emd`, sparse, 20,000 rows of 30", 5, 20_000, families.SPARSE, problems.transport,
        ours.emd, peers.SPARSE, ours.prove_transport, large=True,
    )  # fmt: skip
    warm = Row(
        "warm-start", "`solve`, `warm_start`, n = 1,024", 3, 1024,
        pick(families.TRANSPORT, "2d 2d-squared 3d-squared 64d clusters uniform-weights 3d heavy-tails"),
        problems.moved, ours.warm_solve, restated((peers.POT,), problems.after_move), ours.prove_transport,
        Baseline("cold solve", ours.cold_solve),
    )  # fmt: skip
    return [*dense, sparse, warm]


POT_LAZY = Baseline("POT lazy, 10,000 points", peers.pot_lazy, 10_000, is_peer=True)


def point_rows() -> list[Row]:
    low = [
        Row(
            f"points-p{p}", f"`wasserstein`, 10,000 points, 2-D and 3-D, p = {p}", target, 10_000,
            pick(families.LOW_DIMENSIONAL, names, p=p), problems.points, ours.points, peers.POINTS,
            ours.prove_points, large=True,
        )
        for p, target, names in [
            (2, 40, "2d-clusters 3d-gaussian 2d-heavy-tails 3d-shells"),
            (1, 15, "2d-gaussian 3d-skewed 2d-heavy-tails 3d-colours"),
        ]
    ]  # fmt: skip
    high = Row(
        "points-high", "`wasserstein`, 2,048 points, 64-D to 768-D", 7, 2048, families.HIGH_DIMENSIONAL,
        problems.points, ours.points, peers.POINTS, ours.prove_points, large=True,
    )  # fmt: skip
    growth = {
        n: Row(
            f"growth-{n}", f"`wasserstein`, {n:,} points, 2-D, p = 2", None, n,
            pick(families.LOW_DIMENSIONAL, "2d-gaussian 2d-heavy-tails"), problems.points, ours.points,
            prove=ours.prove_points, large=n > 10_000, fresh=True,
        )
        for n in (1000, 3000, 10_000, 30_000, 100_000, 1_000_000)
    }  # fmt: skip
    tenth = Baseline("50 × our 100,000", ours.points, 100_000, allowance=lambda t: 50 * t)
    growth[100_000] = replace(growth[100_000], target=3, baseline=POT_LAZY, most_bytes=500e6)
    gaussian = pick(families.LOW_DIMENSIONAL, "2d-gaussian")  # timing and proving it takes minutes
    growth[1_000_000] = replace(
        growth[1_000_000], families=gaussian, target=1, baseline=tenth, most_bytes=4e9
    )
    return [*low, high, *growth.values()]


def grid_rows() -> list[Row]:
    small = [
        Row(
            f"grid-{name}", f"`wasserstein_grid`, 64×64, {metric}, p = {p}", target, 64**2,
            pick(families.PHOTOGRAPHS, "camera-astronaut cat-coffee", p=p),
            partial(problems.grid, metric=metric), ours.grid, restated(peers.MATRIX, problems.grid_as_matrix),
            ours.prove_grid, large=True,
        )
        for name, metric, p, target in [
            ("p2", "euclidean", 2, 100), ("cityblock", "cityblock", 1, 50), ("p1", "euclidean", 1, 10),
        ]
    ]  # fmt: skip
    gaussian_points = problems.points, families.LOW_DIMENSIONAL["2d-gaussian"], "2d-gaussian"
    big = Row(
        "grid-256", "`wasserstein_grid`, 256×256, p = 2", 3, 256**2, families.PHOTOGRAPHS,
        problems.grid, ours.grid, prove=ours.prove_grid, large=True, fresh=True, most_bytes=500e6,
        baseline=replace(POT_LAZY, source=gaussian_points),
    )  # fmt: skip
    return [*small, big]


def assignment_rows() -> list[Row]:
    rivals = (*peers.MATCHING, *restated(peers.SIMPLEX, problems.matching_as_transport))
    square = [
        Row(
            f"assignment-{n}", f"`assignment`, n = {n:,}", target, n,
            pick(families.ASSIGNMENT, AT_8192 if n > 2048 else ""), problems.matrix, ours.assignment, rivals,
            ours.prove_matching, count=COUNTS.get(n, 1), large=n > 512,
        )
        for n, target in {8: 0.7, 32: 1.5, 128: 3, 512: 10, 2048: 10, 8192: 10}.items()
    ]  # fmt: skip
    wide = Row(
        "assignment-wide", "`assignment`, 300 × 5,000", 2, 300,
        pick(SQUARE, shape="wide"), problems.matrix, ours.assignment, rivals, ours.prove_matching,
    )  # fmt: skip
    return [*square, wide]


def collection_rows() -> list[Row]:
    # A smaller collection has items of the same size, so the peer that wins there wins: screen=1.
    matchings = Row(
        "batch-assignment", "`batch.assignment`, 200 of 125 × (1 to 30)", 3, 200, SQUARE,
        problems.narrow_matrices, ours.batch_assignment,
        restated((peers.SCIPY_MATCHING,), problems.each_matrix),
    )  # fmt: skip
    samples = Row(
        "pairwise-1d", "`pairwise.wasserstein`, 500 samples of about 1,000", 50, 500,
        pick(families.LINE, "normal heavy-weighted"), problems.sample_collection, ours.pairwise_line,
        restated(peers.LINE, problems.each_sample_pair), large=True, screen=1,
    )  # fmt: skip
    on_supports = peers.WASSERSTEIN_POINTS._replace(restate=problems.each_support_pair)
    histograms = Row(
        "pairwise-emd", "`pairwise.emd`, 300 histograms of 64 bins", 4, 300, families.TILES,
        problems.histogram_collection, ours.pairwise_emd,
        (on_supports, *restated(peers.MATRIX, problems.each_histogram_pair)), large=True, screen=1,
    )  # fmt: skip
    search = Row(
        "nearest-pot", "`nearest.emd`, 10 of 10,000 documents", 100, 10_000, families.DOCUMENTS,
        problems.search, ours.nearest, (Peer("POT", peers.pot_search),), large=True,
    )  # fmt: skip
    own_pairwise = Baseline("our `pairwise.emd`", ours.nearest_by_pairwise)
    transports = Row(
        "batch", "`batch.emd`, 1,000 of n = 64", None, 1000, pick(SQUARE, "random 2d-squared 3d"),
        problems.matrix_batch, ours.batch_emd, restated((peers.POT,), problems.each_transport),
    )  # fmt: skip
    threaded = [
        replace(
            row, name=f"workers-{row.name}", title=f"{row.title}, `workers=2`", target=1.8, cores=2, budget=1,
            ours=partial(row.ours, workers=2),  # type: ignore[call-arg]
            baseline=Baseline("`workers=1`", row.ours),
        )
        for row in (transports, samples, histograms, search)
    ]  # fmt: skip
    pruning = replace(search, name="nearest-own", target=10, baseline=own_pairwise)
    return [matchings, samples, histograms, search, pruning, *threaded]


def interface_rows() -> list[Row]:
    sliced_families = {
        "gaussian": Clouds(families.gaussian, 16, weights="uniform"),
        "gaussian-p1": Clouds(families.gaussian, 16, p=1, weights="uniform"),
        "clusters-weighted": Clouds(families.clusters, 16),
        "heavy-tails-odd": Clouds(families.heavy_tails, 16, weights="uniform", shape="odd", held_out=True),
        "embeddings-p1-weighted": Clouds(families.embeddings, 16, p=1, held_out=True),
    }
    sliced = Row(
        "sliced", "`sliced_wasserstein`, 10,000 points, 16-D", 20, 10_000, sliced_families,
        problems.points_and_directions, ours.sliced, (Peer("POT", peers.pot_sliced),),
    )  # fmt: skip
    torch = Row(
        "torch", "`fastemd.torch.wasserstein`, 32 clouds of 1,024, with backward", 10, 1024,
        pick(families.TRANSPORT, "3d-squared float32 3d"), problems.point_batch, ours.torch_loss,
        (Peer("POT", peers.pot_torch),), large=True, tolerance=1e-4,
    )  # fmt: skip
    native = Baseline("native + 2 µs or 10%", dropins.native, allowance=lambda t: t + max(2e-6, t / 10))
    compat = [
        Row(
            f"compat-{n}", f"`fastemd.compat`, every call, n = {n}", 1, n, dropins.DROP_INS, dropins.draw,
            dropins.compat, (Peer("peer", dropins.peer),), baseline=native, count=count,
            tolerance=1e-6,  # POT bisects on the circle, and SciPy's n-D distance is a linear program
        )
        for n, count in {8: 64, 128: 2}.items()
    ]  # fmt: skip
    numpy = Baseline("NumPy + 20 ms", partial(ours.start_and_import, "numpy"), allowance=lambda t: t + 0.02)
    start = Row(
        "import", "`import fastemd`", 1, 1, {"python": None}, lambda *_: (),
        partial(ours.start_and_import, "fastemd"), prove=lambda: 0, baseline=numpy, budget=2,
    )  # fmt: skip
    return [sliced, torch, *compat, start]


GROUPS = line_rows, matrix_rows, point_rows, grid_rows, assignment_rows, collection_rows, interface_rows
ROWS = {row.name: row for group in GROUPS for row in group()}
