"""Each fuzzing target, briefly, on samples with pieces cut out and spliced in."""

import random

import pytest

from tests.fuzz.targets import TARGETS

_ODDITIES = [
    b"",
    b"\0",
    b"\xff",
    b"\r",
    b"\n",
    b"%00",
    b"\\u0000",
    b"\\ud83d",
    b"1e999",
    b"[" * 999,
]


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_breaks_nothing(name):
    chance = random.Random(1)
    with TARGETS[name]() as (check, samples):
        for sample in samples:
            check(sample)
        for _ in range(1500):
            sample, other = chance.choices(samples, k=2)
            cut, start = chance.randrange(len(sample)), chance.randrange(len(other))
            piece = chance.choice([chance.choice(_ODDITIES), other[start : start + 12]])
            check(sample[:cut] + piece + sample[cut + chance.choice([0, 1, 5, 40]) :])
