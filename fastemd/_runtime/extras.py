"""Imports of optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def requiring(extra: str) -> Iterator[None]:
    """Wraps the imports that `extra` provides, so that a missing one says how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'{error}. To install it, run `pip install ".[{extra}]"` in a checkout of fastemd',
            name=error.name,
        ) from error
