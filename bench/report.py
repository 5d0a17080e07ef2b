"""Results as Markdown."""

from collections import Counter
from statistics import geometric_mean

from bench.results import ISA_TITLES, Record, Result, Table
from bench.rows import ROWS, Row

DETAILS = "Tuned", "Held out", "Worst family", "fastemd", "Against", "Peak memory"


def format_number(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def format_seconds(seconds: float) -> str:
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{format_number(seconds * scale)} {unit}"


def format_bytes(count: float) -> str:
    return f"{count / 1e6:,.0f} MB"


def format_ratio(ratio: float | None) -> str:
    return "" if ratio is None else f"{format_number(ratio)}×"


def describe_result(name: str, isa: str, result: Result) -> str:
    line = f"  {name + ' (held out)' * result.held_out:36}{isa:9}{format_seconds(result.seconds):>10}"
    if result.against:
        ratio = ">" * result.cut_off + format_ratio(result.ratio)
        line += f"{ratio:>9}{format_seconds(result.their_seconds):>10}  {result.against}"
    if result.checked_by == "proof":
        line += "  (proved)"
    return line + (f"  {format_bytes(result.peak_bytes)}" if result.peak_bytes else "")


def format_bound(record: Record) -> str:
    return "over " * any(result.cut_off for result in record.results.values())


def list_details(row: Row, record: Record) -> list[str]:
    cells = {}
    results = record.results.values()
    if results:
        cells["fastemd"] = format_seconds(geometric_mean(result.seconds for result in results))
    if results and row.fresh:
        limit = f" of {format_bytes(row.most_bytes)}" if row.most_bytes else ""
        cells["Peak memory"] = format_bytes(record.peak_bytes()) + limit
    if record.mean_ratio():
        worst = record.worst_family()
        winners = ", ".join(name for name, _ in Counter(result.against for result in results).most_common())
        their_seconds = geometric_mean(result.their_seconds for result in results)
        cells["Tuned"] = format_ratio(record.mean_ratio(held_out=False))
        cells["Held out"] = format_ratio(record.mean_ratio(held_out=True))
        cells["Worst family"] = f"{format_ratio(record.results[worst].ratio)} {worst}"
        cells["Against"] = f"{format_bound(record)}{format_seconds(their_seconds)} ({winners})"
    return [cells.get(column, "") for column in DETAILS]


def format_mean(record: Record | None) -> str:
    ratio = format_ratio(record.mean_ratio()) if record else ""
    return f"{format_bound(record)}**{ratio}**" if record and ratio else ""


def format_verdict(row: Row, records: dict[str, Record]) -> str:
    """The common verdict, or else each instruction set's."""
    verdicts = {isa: verdict for isa, record in records.items() if (verdict := record.judge(row, isa))}
    if len(set(verdicts.values())) == 1:
        return next(iter(verdicts.values()))
    return "; ".join(f"{ISA_TITLES[isa]}: {verdict}" for isa, verdict in verdicts.items())


def format_table(table: Table) -> str:
    """A ratio for each instruction set, and the details of the widest that a row was run on."""
    header = ["Call", "Target", *(ISA_TITLES[isa] for isa in table), *DETAILS, "Verdict"]
    body = []
    for name, row in ROWS.items():
        if records := {isa: rows[name] for isa, rows in table.items() if name in rows}:
            means = [format_mean(records.get(isa)) for isa in table]
            details = list_details(row, next(iter(records.values())))
            body.append([row.title, format_ratio(row.target), *means, *details, format_verdict(row, records)])
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    lines = [header, ["-" * width for width in widths], *body]
    return "\n".join(f"| {' | '.join(map(str.ljust, cells, widths))} |" for cells in lines)


def format_document(table: Table) -> str:
    settings = {(r.machine, r.software) for records in table.values() for r in records.values()}
    parts = [
        "<!-- Written by `python -m bench`; do not edit. -->",
        "Each instruction set has a column of ratios, and AVX2 needs two thirds of the target. "
        "The columns after those describe the widest set.",
        format_table(table),
        *(f"Measured on {machine}: {software}." for machine, software in sorted(settings)),
    ]
    if missing := [name for name in ROWS if all(name not in records for records in table.values())]:
        parts.append(f"Not measured: {', '.join(missing)}.")
    return "\n\n".join(parts) + "\n"
