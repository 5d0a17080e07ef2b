"""The hard inputs of cases.json, each with its known answer or error."""

import builtins
import json
from pathlib import Path

import numpy as np
import pytest

import fastemd

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())["cases"]


def decode(value, dtype):
    if isinstance(value, list):
        return np.array(value, dtype=object).astype(float).astype(dtype)
    return float(value) if value in ("inf", "nan") else value


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['call']}-{case['name']}")
def test_case(case, isa):
    call = getattr(fastemd, case["call"])
    dtypes = case.get("dtypes", {})
    arguments = {name: decode(value, dtypes.get(name, float)) for name, value in case["args"].items()}
    if "raises" in case:
        with pytest.raises(getattr(builtins, case["raises"])):
            call(**arguments)
    else:
        result = call(**arguments)
        value = result.cost if case["call"] == "assignment" else result
        assert type(value) is float
        assert value == pytest.approx(case["expect"], rel=1e-11, abs=0)
