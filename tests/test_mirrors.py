"""The Python layer repeats a few of the core's enums and constants, since the glue imports it."""

import re
from pathlib import Path

import pytest

from fastemd._inputs import clouds, rules, weights
from fastemd._runtime import config
from fastemd._single import line

SOURCE = "".join(path.read_text("utf-8") for path in (Path(__file__).parent.parent / "csrc").glob("*/*.[ch]"))


def enum(name):
    """Its members in order, in lower case and without their common prefix."""
    body = re.search(rf"enum {{([^}}]*)}} {name};", SOURCE)[1]
    return tuple(member.lower() for member in re.findall(r"\b[A-Z]+_(\w+)", body))


def test_enums():
    assert enum("Metric") == clouds.METRICS
    assert enum("Isa") == config.ISAS
    assert enum("NanPolicy") == line.NAN_POLICIES
    assert [getattr(rules, member.upper()) for member in enum("Totals")] == list(range(7))


@pytest.mark.parametrize("name", ["CLOSE_TOTALS", "MASS_ROUNDING"])
def test_tolerances(name):
    assert float(re.search(rf"double {name} = (.*?);", SOURCE)[1]) == getattr(weights, name)
