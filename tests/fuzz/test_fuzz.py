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


@pytest.mark.parametrize("field", [b'"object": "error"', b'"object": 7', b'"object": "\xff"'])
def test_a_bad_chunk_is_read_alike_whether_or_not_it_comes_in_a_packet_of_its_own(field):
    chunk = b'data: {"choices": [{"delta": {"content": "a"}}], %b}\n\n'
    with TARGETS["provider_streams"]() as (check, _):
        check(chunk % b'"id": 1' + chunk % field + b"data: [DONE]\n\n")
