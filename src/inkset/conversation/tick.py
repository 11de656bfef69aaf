"""The beat on which deltas are committed, and so on which anyone can see them."""

# A little over the 50 ms between two renders, so that a render never has to wait for its time:
# text is read, committed and drawn in one wake-up, which costs much less than two.
TICK_SECONDS = 0.053


def next_tick(now: float, seconds: float = TICK_SECONDS) -> float:
    """The next of the ticks that are about `seconds` apart. Anyone can keep in step with them."""
    period = round(seconds / TICK_SECONDS) * TICK_SECONDS
    # A loop rounds its timers, so `now` may be just short of the tick that has rung.
    return ((now + 0.001) // period + 1) * period
