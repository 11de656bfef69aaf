"""The beat on which deltas are committed, and so on which anyone can see them."""

TICK_SECONDS = 0.05


def next_tick(now: float, seconds: float = TICK_SECONDS) -> float:
    """Ticks fall on multiples of the loop's clock, so that whoever wants to can keep in step."""
    # A loop rounds its timers, so `now` may be just short of the tick that has rung.
    return ((now + 0.001) // seconds + 1) * seconds
