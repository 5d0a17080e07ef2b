"""The pytest session: a test per row and family, with fastemd's repeats timed by pytest-benchmark."""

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
from fastemd._config import ISA

# Loaded once here, so that no peer's fork spends its time limit on imports.
PEER_MODULES = "ot", "lap", "pyemd", "scipy.stats", "scipy.optimize", "scipy.spatial", "scipy.sparse.csgraph"


class Session:
    """A pytest plugin that supplies the cases, prints each result and stores each finished row."""

    def __init__(self, rows: list[Row], options: Namespace) -> None:
        self.rows = rows
        self.store = options.store
        self.referee = Referee(options)
        self.setting = results.describe_setting(options.numpy1) if self.store else ""
        self.setting += ", with `--winner-only`" * options.winner_only
        self.records: dict[str, results.Record] = {}

    def run(self) -> int:
        for module in PEER_MODULES:
            import_module(module)
        quiet = ["-s", "-qq", "--tb=short", "--no-summary", "--benchmark-quiet", "-p", "no:cacheprovider"]
        settings = ["-c", os.devnull, "--rootdir", os.path.dirname(__file__), "--benchmark-disable-gc"]
        return pytest.main([__file__, *quiet, *settings], plugins=[self])

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        cases = {f"{row.name}/{name}": (self, row, name) for row in self.rows for name in row.families}
        metafunc.parametrize(("session", "row", "family"), cases.values(), ids=cases)

    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str]:
        return report.outcome, "", ""  # no dots among the results

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            print(f"FAILED {report.head_line}\n{report.longreprtext}")

    def measure(self, row: Row, family: str, repeat: Callable[[Callable[[], Any], int], float]) -> None:
        if row.name not in self.records:
            print(row.name, f"(target {format_ratio(row.target)})" if row.target else "")
        record = self.records.setdefault(row.name, results.Record(self.setting, {}, []))
        try:
            record.results[family] = self.referee.measure(row, family, repeat)
            print(describe_result(family, record.results[family]), flush=True)
        except Exception:
            record.failed.append(family)
            raise
        finally:
            if self.store and len(record.results) + len(record.failed) == len(row.families):
                results.store(ISA, row.name, record)


def test_row(session: Session, row: Row, family: str, request: pytest.FixtureRequest) -> None:
    def repeat(run: Callable[[], Any], rounds: int) -> float:
        benchmark = request.getfixturevalue("benchmark")
        benchmark.pedantic(run, rounds=rounds)
        return float(benchmark.stats["min"])

    session.measure(row, family, repeat)
