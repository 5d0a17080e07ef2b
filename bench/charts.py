"""Results as pictures."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from bench.report import format_number, format_ratio
from bench.results import ISA_TITLES, Record, Table
from bench.rows import ROWS

PLAIN_NUMBERS = FuncFormatter(lambda value, _: f"{value:,.0f}" if value >= 1 else format_number(value))


def draw_ratios(table: Table, path: Path) -> None:
    """A line per row that is timed against a peer: the mean, its families and the target."""
    rows = [
        row
        for name, row in ROWS.items()
        if (row.baseline.is_peer if row.baseline else row.peers)
        and any(name in records and records[name].results for records in table.values())
    ]
    if not rows:
        return
    figure = Figure(figsize=(10, 1.4 + 0.08 * len(rows) * (len(table) + 2.5)), layout="constrained")
    axes = figure.subplots()
    for index, (isa, records) in enumerate(table.items()):
        colour, shift = f"C{index}", 0.8 * ((index + 0.5) / len(table) - 0.5)
        for place, row in enumerate(rows):
            if row.name not in records or not (mean := records[row.name].mean_ratio()):
                continue
            height = place + shift
            for result in records[row.name].results.values():
                style = (
                    {"mfc": "none", "label": "held-out family"} if result.held_out else {"label": "family"}
                )
                axes.plot(result.ratio, height, "o", ms=4, color=colour, alpha=0.45, **style)  # type: ignore[arg-type]
            axes.plot(mean, height, "D", color=colour, mec="white", ms=8, label=f"mean, {ISA_TITLES[isa]}")
            margin = axes.get_yaxis_transform()
            axes.text(
                1.01 + 0.12 * index, place, format_ratio(mean), va="center", color=colour, transform=margin
            )
    axes.plot([row.target or 0 for row in rows], range(len(rows)), "k|", ms=13, mew=1.5, label="target")
    axes.axvline(1, color="grey", linewidth=1)
    axes.set(xscale="log", ylim=(len(rows) - 0.5, -0.5), xlabel="the fastest peer's time over fastemd's")
    labels = [row.title + (f" (against {row.baseline.name})" if row.baseline else "") for row in rows]
    axes.set_yticks(range(len(rows)), [label.replace("`", "") for label in labels], fontsize=9)
    axes.xaxis.set(
        major_locator=LogLocator(subs=(1, 3)),
        major_formatter=FuncFormatter(lambda value, _: format_ratio(value)),
        minor_formatter=NullFormatter(),
    )
    axes.grid(alpha=0.2)
    legend = dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
    figure.legend(legend.values(), legend.keys(), loc="outside upper center", ncols=5, frameon=False)
    figure.savefig(path, dpi=110)


def draw_growth(table: Table, path: Path) -> None:
    """Time and peak memory against the number of points."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    time_axes, memory_axes = figure.subplots(1, 2)
    for isa, records in table.items():
        runs: dict[int, Record] = {
            row.size: records[name]
            for name, row in ROWS.items()
            if name.startswith("growth") and name in records
        }
        for family in sorted({family for record in runs.values() for family in record.results}):
            results = {size: run.results[family] for size, run in runs.items() if family in run.results}
            sizes = list(results)
            time_axes.loglog(
                sizes, [r.seconds for r in results.values()], "o-", label=f"{family}, {ISA_TITLES[isa]}"
            )
            memory_axes.loglog(sizes, [(r.peak_bytes or 0) / 1e6 for r in results.values()], "o-")
    if not time_axes.lines:
        return
    for axes, label in (time_axes, "seconds"), (memory_axes, "peak memory of the whole process, MB"):
        axes.set(xlabel="points on each side", ylabel=label)
        axes.grid(alpha=0.2)
        for axis in axes.xaxis, axes.yaxis:
            axis.set(major_formatter=PLAIN_NUMBERS, minor_formatter=NullFormatter())
    memory_axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    time_axes.legend(frameon=False)
    figure.suptitle("wasserstein, 2-D, p = 2, one thread")
    figure.savefig(path, dpi=110)
