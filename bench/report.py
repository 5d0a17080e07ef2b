"""Results as Markdown."""

from collections import Counter
from statistics import geometric_mean

from bench.results import Record, Result, Table
from bench.rows import ROWS, Row

COLUMNS = "Call|Target|Ratio|Tuned|Held out|Worst family|fastemd|Against|Peak memory|Verdict".split("|")  # noqa: SIM905


def format_number(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def format_seconds(seconds: float) -> str:
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{format_number(seconds * scale)} {unit}"


def format_bytes(count: float) -> str:
    return f"{count / 1e6:,.0f} MB"


def format_ratio(ratio: float | None) -> str:
    return "" if ratio is None else f"{format_number(ratio)}×"


def describe_result(name: str, result: Result) -> str:
    line = f"  {name + ' (held out)' * result.held_out:36}{format_seconds(result.seconds):>10}"
    if result.against:
        ratio = ">" * result.cut_off + format_ratio(result.ratio)
        line += f"{ratio:>9}{format_seconds(result.their_seconds):>10}  {result.against}"
    if result.checked_by == "proof":
        line += "  (proved)"
    return line + (f"  {format_bytes(result.peak_bytes)}" if result.peak_bytes else "")


def list_cells(row: Row, record: Record, isa: str) -> list[str]:
    cells = {"Call": row.title, "Target": format_ratio(row.target), "Verdict": record.judge(row, isa)}
    results = record.results.values()
    if results:
        cells["fastemd"] = format_seconds(geometric_mean(result.seconds for result in results))
    if results and row.fresh:
        limit = f" of {format_bytes(row.most_bytes)}" if row.most_bytes else ""
        cells["Peak memory"] = format_bytes(record.peak_bytes()) + limit
    if record.mean_ratio():
        worst = record.worst_family()
        bound = "over " * any(result.cut_off for result in results)
        winners = ", ".join(name for name, _ in Counter(result.against for result in results).most_common())
        their_seconds = geometric_mean(result.their_seconds for result in results)
        cells["Ratio"] = f"{bound}**{format_ratio(record.mean_ratio())}**"
        cells["Tuned"] = format_ratio(record.mean_ratio(held_out=False))
        cells["Held out"] = format_ratio(record.mean_ratio(held_out=True))
        cells["Worst family"] = f"{format_ratio(record.results[worst].ratio)} {worst}"
        cells["Against"] = f"{bound}{format_seconds(their_seconds)} ({winners})"
    return [cells.get(column, "") for column in COLUMNS]


def format_table(records: dict[str, Record], isa: str) -> str:
    body = [list_cells(row, records[name], isa) for name, row in ROWS.items() if name in records]
    widths = [max(map(len, column)) for column in zip(COLUMNS, *body, strict=True)]
    lines = [COLUMNS, ["-" * width for width in widths], *body]
    return "\n".join(f"| {' | '.join(map(str.ljust, cells, widths))} |" for cells in lines)


def format_document(table: Table) -> str:
    parts = ["<!-- Written by `python -m bench`; do not edit. -->"]
    for isa, records in table.items():
        parts += [f"### Instruction set: {isa}", format_table(records, isa)]
        parts += [f"Measured on {setting}." for setting in sorted({r.setting for r in records.values()})]
        if missing := [name for name in ROWS if name not in records]:
            parts.append(f"Not measured: {', '.join(missing)}.")
    return "\n\n".join(parts) + "\n"
