"""What was measured, how it compares with its target, and the file that keeps it."""

import json
import platform
import subprocess
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from statistics import geometric_mean

from cpuinfo import get_cpu_info

import fastemd
from bench.rows import Row
from bench.timing import ROOT

STORE = ROOT / "bench" / "results.json"
PACKAGES = {"NumPy": "numpy", "SciPy": "scipy", "POT": "pot", "lap": "lap", "pyemd": "pyemd"}
ISA_TITLES = {"avx512": "AVX-512", "avx2": "AVX2", "baseline": "Baseline"}  # the widest first
TARGET_SHARES = {"avx512": 1, "avx2": 2 / 3}  # the baseline has no target


@dataclass(frozen=True)
class Result:
    """One family's times, in seconds per problem."""

    held_out: bool
    seconds: float
    checked_by: str
    peak_bytes: int | None = None
    against: str = ""
    their_seconds: float = 0
    cut_off: bool = False  # no peer finished, so the ratio is a lower bound

    @property
    def ratio(self) -> float:
        return self.their_seconds / self.seconds


@dataclass
class Record:
    """One row's results by family, and the families whose call or check failed."""

    machine: str
    software: str
    results: dict[str, Result]
    failed: list[str]

    def mean_ratio(self, held_out: bool | None = None) -> float | None:
        ratios = [r.ratio for r in self.results.values() if r.against and held_out in (None, r.held_out)]
        return geometric_mean(ratios) if ratios else None

    def worst_family(self) -> str:
        return min(self.results, key=lambda name: self.results[name].ratio)

    def peak_bytes(self) -> int:
        return max(result.peak_bytes or 0 for result in self.results.values())

    def judge(self, row: Row, isa: str) -> str:
        ratio = self.mean_ratio()
        if self.failed:
            return "failed: " + ", ".join(self.failed)
        if ratio is None or row.target is None or isa not in TARGET_SHARES:
            return ""
        if row.most_bytes and self.peak_bytes() >= row.most_bytes:
            return "too much memory"
        target = TARGET_SHARES[isa] * row.target
        if ratio < target:
            return "short"
        worst = self.results[self.worst_family()].ratio
        return "met" if worst >= replace(row, target=target).floor else "a family is short"


Table = dict[str, dict[str, Record]]  # by instruction set, the widest first, then by row


def describe_machine() -> str:
    cpu = get_cpu_info()  # a virtual machine may give several generations one name
    model = f"family {cpu.get('family', '?')}, model {cpu.get('model', '?')}"
    return f"{cpu['brand_raw']} ({model}), {cpu['count']} cores, {platform.system()}"


def describe_software(numpy1: str | None) -> str:
    versions = [f"fastemd {fastemd.__version__}", f"Python {platform.python_version()}"]
    versions += [f"{name} {version(package)}" for name, package in PACKAGES.items()]
    if numpy1:
        ask = "from importlib.metadata import version; print(version('wasserstein'))"
        versions.append("wasserstein " + subprocess.check_output([numpy1, "-c", ask], text=True).strip())
    return ", ".join(versions)


def load() -> Table:
    stored = json.loads(STORE.read_text()) if STORE.exists() else {}
    return {
        isa: {
            row: Record(**record | {"results": {name: Result(**r) for name, r in record["results"].items()}})
            for row, record in records.items()
        }
        for isa, records in stored.items()
    }


def store(isa: str, row: str, record: Record) -> None:
    """Times of different machines do not compare, so the first row from a new one starts a new table."""
    table = load()
    if others := {r.machine for records in table.values() for r in records.values()} - {record.machine}:
        print(f"Dropping the stored results of another machine: {'; '.join(others)}")
        table = {}
    table.setdefault(isa, {})[row] = record
    ordered = {name: table[name] for name in ISA_TITLES if name in table}
    STORE.write_text(json.dumps(ordered, indent=1, default=asdict) + "\n")
