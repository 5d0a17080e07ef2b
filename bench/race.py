"""Measures one row on one family: times fastemd, finds the fastest peer that is right, checks the answer."""

import hashlib
import pickle
import re
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bench.families import Array, seeded
from bench.peers import Peer
from bench.problems import Problem
from bench.results import Result
from bench.rows import Baseline, Row
from bench.timing import ROOT, Problems, Repeat, time_in_fork, time_in_interpreter, time_job

CACHE = ROOT / ".benchmarks" / "peers"
PEER_TOLERANCE = 1e-6  # a peer this close competes, although it is too far off to confirm our answer


class Finish(NamedTuple):
    by: str
    seconds: float
    answer: Array | None  # None if it was cut off


def agree(answer: Array, other: Array | None, tolerance: float) -> bool:
    return other is not None and answer.shape == other.shape and np.allclose(answer, other, tolerance, 0)


def is_held_out(family: Any) -> bool:
    return getattr(family, "held_out", False)


def draw_problems(draw: Callable[..., Problem], family: Any, name: str, size: int, count: int) -> Problems:
    return [draw(family, seeded(name, index), size) for index in range(count)]


class Referee:
    def __init__(self, options: Namespace) -> None:
        self.options = options
        self.measured: dict[str, Finish] = {}  # so peers and proofs run once for all instruction sets

    def measure(self, row: Row, name: str, repeat: Repeat) -> Result:
        family = row.families[name]
        problems = draw_problems(row.draw, family, name, row.size, row.count)
        if row.fresh:
            ours = time_in_interpreter(sys.executable, row.ours, problems, row.budget, self.options.own_limit)
        else:
            ours = time_job(row.ours(problems), row.budget, repeat=repeat)
        against = self.time_baseline(row, row.baseline, name, problems) if row.baseline else None

        def confirms(finish: Finish) -> bool:
            return agree(ours.answer, finish.answer, row.tolerance)

        def is_right(finish: Finish) -> bool:
            return agree(ours.answer, finish.answer, max(row.tolerance, PEER_TOLERANCE))

        def race() -> Finish:
            return self.find_fastest(row, name, problems, ours.answer)

        def prove() -> Finish:
            assert row.prove, f"no peer confirms fastemd's answer, {ours.answer}"
            return Finish("proof", 0, np.array([row.prove(*problem) for problem in problems]))

        case = row.draw, family, name, row.size, row.count
        witness = None
        if row.peers:
            witness = self.recall((row.peers, self.options.numpy1, case), race, is_right)
            against = against or witness
        if witness is None or not confirms(witness):
            witness = self.recall(case, prove, confirms)
        np.testing.assert_allclose(ours.answer, np.asarray(witness.answer), row.tolerance, equal_nan=False)

        result = Result(is_held_out(family), ours.seconds / row.count, witness.by, ours.peak_bytes)
        if against is None:
            return result
        cut_off = against.answer is None
        return replace(result, against=against.by, their_seconds=against.seconds / row.count, cut_off=cut_off)

    def recall(self, key: Any, measure: Callable[[], Finish], fits: Callable[[Finish], bool]) -> Finish:
        """Measure, unless this run has done so, or with --reuse-peers an earlier one whose answer fits."""
        digest = hashlib.sha256(re.sub(" at 0x[0-9a-f]+", "", repr(key)).encode()).hexdigest()
        if digest in self.measured:
            return self.measured[digest]
        path = CACHE / digest
        if self.options.reuse_peers and path.exists():
            finish: Finish = pickle.loads(path.read_bytes())
            if finish.answer is None or fits(finish):
                return finish
        finish = measure()
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(finish))
        self.measured[digest] = finish
        return finish

    def time_baseline(self, row: Row, baseline: Baseline, name: str, problems: Problems) -> Finish:
        source = baseline.source or (row.draw, row.families[name], name)
        size = min(baseline.size or row.size, row.size)
        if baseline.size:
            problems = draw_problems(*source, size, row.count)
        if baseline.is_peer:
            peer = Peer(baseline.name, baseline.contender)
            return self.recall(
                (baseline.name, source, size), lambda: self.run(peer, row, problems, self.options.limit), bool
            )
        seconds, answer, _ = time_job(baseline.contender(problems), row.budget)
        return Finish(baseline.name, row.count * baseline.allowance(seconds / row.count), answer)

    def find_fastest(self, row: Row, name: str, problems: Problems, answer: Array) -> Finish:
        entrants = [peer for peer in row.peers if self.options.numpy1 or not peer.needs_numpy1]
        if row.large and len(entrants) > 1:
            smaller = draw_problems(row.draw, row.families[name], name, row.size // 4, row.count)
            heat = self.race(entrants, row, smaller, time_job(row.ours(smaller), 0).answer, row.screen)
            slowest = row.screen * heat[0][1].seconds
            entrants = [
                peer for peer, end in heat if end.seconds <= slowest and end.answer is not None
            ] or entrants
        return self.race(entrants, row, problems, answer, 1)[0][1]

    def race(
        self, entrants: list[Peer], row: Row, problems: Problems, answer: Array, factor: float
    ) -> list[tuple[Peer, Finish]]:
        """The right peers by time, or else any that ran. Each stops at `factor` times the best so far."""
        limit = self.options.limit
        right, others = [], []
        for peer in entrants:
            restated = [part for problem in problems for part in peer.restate(*problem)]
            if not peer.suits(*restated[0]):
                continue
            try:
                finish = self.run(peer, row, restated, limit)
            except ChildProcessError as error:
                print(f"  {peer.name} {error} on the next family")
                continue
            if agree(answer, finish.answer, max(row.tolerance, PEER_TOLERANCE)):
                right.append((peer, finish))
                # A short first run is a cold one, and may be well over the peer's best.
                limit = min(limit, max(factor * finish.seconds, min(3 * finish.seconds + 0.02, 0.3)))
            else:
                others.append((peer, finish))
                if finish.answer is not None:
                    print(f"  {peer.name} disagrees on the next family")
        assert right or others, "every peer failed"
        return sorted(right or others, key=lambda entry: entry[1].seconds)

    def run(self, peer: Peer, row: Row, problems: Problems, limit: float) -> Finish:
        timer = partial(time_in_interpreter, self.options.numpy1) if peer.needs_numpy1 else time_in_fork
        try:
            seconds, answer, _ = timer(peer.contender, problems, row.budget, limit)
        except TimeoutError:
            return Finish(peer.name, limit, None)
        return Finish(peer.name, seconds, answer)
