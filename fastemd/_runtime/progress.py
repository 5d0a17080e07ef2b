"""Progress bars, fed by the core about twenty times a second."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TypeAlias

Report: TypeAlias = Callable[[int, int, float], object] | None  # items done, level size, gap


_NO_BAR = nullcontext()  # shared, since making a context takes as long as a small solve


def item_bar(show: bool, total: int, unit: str = "pair") -> AbstractContextManager[Report]:
    return _item_bar(total, unit) if show else _NO_BAR


@contextmanager
def _item_bar(total: int, unit: str) -> Iterator[Report]:
    from tqdm import tqdm

    with tqdm(total=total, unit=unit) as bar:
        yield lambda done, _size, _gap: bar.update(max(done - bar.n, 0))
        bar.update(total - bar.n)


@contextmanager
def level_bar() -> Iterator[Report]:
    from tqdm import tqdm

    with tqdm(desc="starting", bar_format="{desc} [{elapsed}]") as bar:

        def report(_done: int, size: int, gap: float) -> None:
            bar.set_description_str(f"level of {size:,} points, gap {gap:.1e}" if size else "starting")

        yield report
        bar.set_description_str("optimal, gap 0")
