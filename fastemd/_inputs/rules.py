"""What to do about unequal totals, and what to return, in the terms of csrc/transport/transport.h."""

import math
from typing import TypeAlias

from fastemd._inputs.arrays import real_number

NORMALISE, CLOSE, EQUAL, SMALLER, PENALISED, PARTIAL, OPTIONAL = range(7)  # Totals
VALUE, TRANSPORT, MATCHING = range(3)  # Output

_LARGEST_LIMIT = 1e280

# Totals, mass, penalty (NaN for the largest finite cost), per_unit. A plain tuple is the quickest to pass.
Rule: TypeAlias = tuple[int, float, float, bool]

DISTANCE: Rule = (NORMALISE, 0.0, 0.0, False)
BALANCED: Rule = (CLOSE, 0.0, 0.0, False)
COMPLETE_MATCHING: Rule = (SMALLER, 0.0, 0.0, False)


def transport_rule(mass: object, extra_mass_penalty: object, per_unit: bool = False) -> Rule:
    if mass is None and extra_mass_penalty is None:
        return (CLOSE, 0.0, 0.0, True) if per_unit else BALANCED
    if mass is not None and extra_mass_penalty is not None:
        raise ValueError("mass and extra_mass_penalty are both given; expected at most one of them")
    if mass is None:
        return PENALISED, 0.0, _number_or_word(extra_mass_penalty, "extra_mass_penalty", "max"), per_unit
    amount = _number_or_word(mass, "mass", "min")
    if amount < 0:
        raise ValueError(f"mass is {mass}; expected a number of at least 0, or 'min'")
    if amount == 0 and per_unit:
        raise ValueError("mass is 0, which per_unit cannot divide by; expected a positive mass")
    return (SMALLER, 0.0, 0.0, per_unit) if math.isnan(amount) else (PARTIAL, amount, 0.0, per_unit)


def matching_rule(cost_limit: object, maximize: bool) -> Rule:
    if cost_limit is None:
        return COMPLETE_MATCHING
    if maximize:
        raise ValueError("cost_limit is given with maximize; expected at most one of them")
    limit = real_number(cost_limit, "cost_limit")
    if limit == math.inf:
        return COMPLETE_MATCHING
    if not abs(limit) <= _LARGEST_LIMIT:
        raise ValueError(f"cost_limit is {limit}; expected a number up to {_LARGEST_LIMIT} in size, or None")
    return OPTIONAL, 0.0, limit, False


def _number_or_word(value: object, name: str, word: str) -> float:
    """NaN stands for the word."""
    if isinstance(value, str):
        if value == word:
            return math.nan
    elif math.isfinite(number := real_number(value, name)):
        return number
    raise ValueError(f"{name} is {value!r}; expected a finite number or {word!r}")
