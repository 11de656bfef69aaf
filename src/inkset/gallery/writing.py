"""Scenarios about text: Markdown, reasoning, code, sources and pacing."""

from inkset.conversation import events as e
from inkset.conversation.agent import Request
from inkset.gallery.script import Script, typed

_TIDES = """## Why there are two tides a day

The Moon pulls hardest on the **near side** of the Earth and least on the **far side**, so the sea \
stretches into *two* bulges. The stretch falls off with the cube of the distance $d$:

$$a \\approx \\frac{2\\,G\\,M\\,r}{d^{3}}$$

| Body | Mass (Moons) | Distance (Moons) | Tidal pull |
| --- | ---: | ---: | ---: |
| Moon | 1 | 1 | **1.00** |
| Sun | 27,000,000 | 389 | 0.46 |

```python
def tidal_pull(mass: float, distance: float) -> float:
    return mass / distance**3  # as a share of the Moon's
```

> When the Sun and the Moon line up, their bulges add: a **spring tide**.

- [x] No half-written mark was ever shown
- [x] `List<T>` and $5-$10 stayed text
- [ ] Play it again, and select some text or reload while it streams
"""

_THOUGHTS = """The tide is roughly a sine wave, but a sailor wants something to do in their head.

The *rule of twelfths* fits: in the six hours from low to high, the water rises 1, 2, 3, 3, 2 and \
1 twelfths of the range. I should interpolate inside each hour, and clamp at both ends."""

_TWELFTHS = '''TWELFTHS = (1, 2, 3, 3, 2, 1)


def height(low: float, high: float, hours: float) -> float:
    """The height of the water, some hours after low tide."""
    risen = 0.0
    for hour, share in enumerate(TWELFTHS):
        risen += share * min(max(hours - hour, 0), 1)  # part of this hour
    return low + (high - low) * risen / 12
'''

_BURSTS = (
    "A provider seldom sends words evenly. It is silent for a moment, and then a whole sentence "
    "lands at once. Drawn as it comes, that reads as a stutter, and the eye keeps losing its "
    "place. The pacer holds each burst and lets it out a few characters at a time, so the same "
    "text, arriving at the same moments, flows. It adds nothing when the model is the slower one, "
    "and it never holds back the end.\n\n"
)


def markdown(request: Request) -> Script:
    yield from typed(_TIDES)


def reasoning(request: Request) -> Script:
    yield e.PartStarted("reasoning")
    yield from typed(_THOUGHTS, e.ReasoningDelta, 170)
    yield e.PartCompleted()
    yield from typed("Sailors use the **rule of twelfths**. As a function:")
    yield e.PartCompleted()
    yield e.PartStarted("code", "code", {"language": "python", "name": "twelfths.py"})
    yield from typed(_TWELFTHS, lambda text: e.TextDelta(text, "code"))
    yield e.PartCompleted("code")
    yield 0.4
    closing = "The code was highlighted when its part completed, while this answer still streamed."
    yield from typed(closing, speed=110)


def sources(request: Request) -> Script:
    for status in ("Searching the harbour's records…", "Reading 2 sources…"):
        yield e.Status(status)
        yield 0.9
    yield from typed(
        "The best time to cross the bar is the **last hour of the flood** [1]. On the ebb, the "
        "current meets the swell, and the waves steepen until they break [2]."
    )
    yield e.Citation(
        "Harbour pilot's notes",
        "https://example.org/pilot/the-bar",
        "Enter in the hour before high water, when the stream is slack.",
    )
    yield 0.3
    yield e.Citation(
        "Waves against a current",
        "https://example.org/sea-school/waves",
        "An opposing stream shortens a wave and makes it taller.",
    )


def pacing(request: Request) -> Script:
    for paced in (False, True):
        yield e.Custom("gallery:pacing", paced)
        yield 0.2
        yield e.TextDelta(f"### Pacing {'on' if paced else 'off'}\n\n")
        for start in range(0, len(_BURSTS), 60):
            yield e.TextDelta(_BURSTS[start : start + 60])
            yield 0.25
        yield 0.5
    yield e.TextDelta(
        "Both paragraphs came in the same bursts. The event log shows what was applied."
    )
