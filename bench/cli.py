"""Time fastemd beside its peers, check the answers, and write the table and charts in docs/benchmarks/."""

import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from bench import charts, report, results
from bench.race import is_held_out
from bench.rows import ROWS, Row
from bench.session import Session
from bench.timing import ROOT
from fastemd._runtime.config import ISA, SUPPORTED_ISAS

DOCS = ROOT / "docs" / "benchmarks"
QUICK_FAMILIES = 4


def build_parser() -> ArgumentParser:
    parser = ArgumentParser("python -m bench", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", help="row names, or their first words: emd-512, emd, 1d (default: all)")
    add("--without", action="append", default=[], metavar="ROW", help="leave out this row; may be repeated")
    add(
        "--isa",
        action="append",
        choices=SUPPORTED_ISAS,
        help="time fastemd on this instruction set; may be repeated (default: the widest, and avx2)",
    )
    add("--list", action="store_true", help="list the chosen rows and their families")
    add("--report", action="store_true", help="only rewrite the table and charts from the stored results")
    add("--held-out", action="store_true", help="also run the families that are kept out of tuning")
    add(
        "--numpy1",
        default=os.environ.get("BENCH_NUMPY1"),
        metavar="PYTHON",
        help="an interpreter with NumPy 1 and wasserstein (default: $BENCH_NUMPY1)",
    )
    add("--limit", type=float, default=120, metavar="SECONDS", help="a peer's time limit (default: 120)")
    add(
        "--own-limit",
        type=float,
        default=900,
        metavar="SECONDS",
        help="ours, in the memory rows (default: 900)",
    )
    add("--winner-only", action="store_true", help="in large rows, run only the best peer of a smaller size")
    add = parser.add_argument_group("for tuning: results are printed and not stored").add_argument
    add("--quick", action="store_true", help="a few families a row, and no large rows unless rows are named")
    add("--reuse-peers", action="store_true", help="take the peers' times and answers from earlier runs")
    add("--family", action="append", metavar="NAME", help="only this family; may be repeated")
    add("--max-size", type=int, metavar="N", help="shrink larger rows to this size")
    return parser


def is_named(row: Row, name: str) -> bool:
    return f"{row.name}-".startswith(f"{name}-")


def narrow(row: Row, options: Namespace) -> Row:
    names = [name for name, family in row.families.items() if options.held_out or not is_held_out(family)]
    if options.family:
        names = [name for name in names if name in options.family]
    elif options.quick:
        names = names[:: -(-len(names) // QUICK_FAMILIES)]
    size = min(row.size, options.max_size or row.size)
    screen = 1 if options.winner_only else row.screen
    return replace(row, families={name: row.families[name] for name in names}, size=size, screen=screen)


def choose_rows(options: Namespace) -> list[Row]:
    if options.rows:
        chosen = [row for row in ROWS.values() if any(is_named(row, name) for name in options.rows)]
    else:
        chosen = [row for row in ROWS.values() if not (options.quick and row.large)]
    chosen = [row for row in chosen if not any(is_named(row, name) for name in options.without)]
    cores = len(os.sched_getaffinity(0))
    if crowded := [row.name for row in chosen if row.cores > cores]:
        print(f"Left out for want of cores: {', '.join(crowded)}")
    return [narrowed for row in chosen if row.cores <= cores and (narrowed := narrow(row, options)).families]


def write_docs() -> None:
    table = results.load()
    DOCS.mkdir(parents=True, exist_ok=True)
    (DOCS / "table.md").write_text(report.format_document(table), encoding="utf-8")
    charts.draw_ratios(table, DOCS / "ratios.png")
    charts.draw_growth(table, DOCS / "growth.png")
    print(f"Wrote {DOCS}")


def main() -> int:
    parser = build_parser()
    options = parser.parse_args()
    if options.report:
        write_docs()
        return 0
    names = options.rows + options.without
    if unknown := [name for name in names if not any(is_named(row, name) for row in ROWS.values())]:
        parser.error(f"no row is named {', '.join(unknown)}; see --list")
    if not (rows := choose_rows(options)):
        parser.error("nothing to run; see --list --held-out")
    if options.list:
        print(*(f"{row.name}: {row.title}\n    {' '.join(row.families)}" for row in rows), sep="\n")
        return 0
    options.isa = options.isa or ([ISA, "avx2"] if ISA == "avx512" else [ISA])
    options.store = not (options.quick or options.reuse_peers or options.family or options.max_size)
    if not options.numpy1:
        if options.store:
            parser.error("stored results need the wasserstein peer: give --numpy1, as in bench/README.md")
        print("Running without wasserstein, which is often the fastest peer: see --numpy1.")

    session = Session(rows, options)
    status = session.run()
    print(report.format_table(session.table))
    if options.store:
        write_docs()
    return status
