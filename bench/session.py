"""The pytest session: a test per row, family and instruction set. pytest-benchmark times fastemd."""

import os
from argparse import Namespace
from collections.abc import Callable
from importlib import import_module
from typing import Any

import pytest

from bench import results
from bench.race import Referee
from bench.report import describe_result, format_ratio
from bench.rows import Row
from bench.timing import Repeat
from fastemd import _core
from fastemd._runtime.config import SUPPORTED_ISAS

# Loaded once here, so that no peer's fork spends its time limit on imports.
PEER_MODULES = "ot", "lap", "pyemd", "scipy.stats", "scipy.optimize", "scipy.spatial", "scipy.sparse.csgraph"


def select_isa(isa: str) -> None:
    _core.select_isa(SUPPORTED_ISAS.index(isa))
    os.environ["FASTEMD_ISA"] = isa  # for the rows that start an interpreter


class Session:
    """A pytest plugin that supplies the cases, prints each result and stores each finished row."""

    def __init__(self, rows: list[Row], options: Namespace) -> None:
        self.rows = rows
        self.store = options.store
        self.referee = Referee(options)
        self.machine = results.describe_machine() if self.store else ""
        self.software = results.describe_software(options.numpy1) if self.store else ""
        self.software += ", with `--winner-only`" * options.winner_only
        self.table: results.Table = {isa: {} for isa in results.ISA_TITLES if isa in options.isa}

    def run(self) -> int:
        for module in PEER_MODULES:
            import_module(module)
        quiet = ["-s", "-qq", "--tb=short", "--no-summary", "--benchmark-quiet", "-p", "no:cacheprovider"]
        settings = ["-c", os.devnull, "--rootdir", os.path.dirname(__file__), "--benchmark-disable-gc"]
        return pytest.main([__file__, *quiet, *settings], plugins=[self])

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        cases = {
            f"{row.name}/{name}/{isa}": (self, row, name, isa)
            for row in self.rows
            for name in row.families
            for isa in self.table
        }
        metafunc.parametrize(("session", "row", "family", "isa"), cases.values(), ids=cases)

    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str]:
        return report.outcome, "", ""  # no dots among the results

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            print(f"FAILED {report.head_line}\n{report.longreprtext}")

    def measure(self, row: Row, family: str, isa: str, repeat: Repeat) -> None:
        if all(row.name not in records for records in self.table.values()):
            print(row.name, f"(target {format_ratio(row.target)})" if row.target else "")
        record = self.table[isa].setdefault(row.name, results.Record(self.machine, self.software, {}, []))
        select_isa(isa)
        try:
            record.results[family] = self.referee.measure(row, family, repeat)
            print(describe_result(family, isa, record.results[family]), flush=True)
        except Exception:
            record.failed.append(family)
            raise
        finally:
            if self.store and len(record.results) + len(record.failed) == len(row.families):
                results.store(isa, row.name, record)


def test_row(session: Session, row: Row, family: str, isa: str, request: pytest.FixtureRequest) -> None:
    def repeat(run: Callable[[], Any], rounds: int) -> float:
        benchmark = request.getfixturevalue("benchmark")
        benchmark.pedantic(run, rounds=rounds)
        return float(benchmark.stats["min"])

    session.measure(row, family, isa, repeat)
