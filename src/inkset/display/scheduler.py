"""Decides when to draw, and what: at most once an interval, and only what has changed."""

import math
from collections.abc import Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
RENDER_SECONDS = 0.05


class RenderScheduler(Generic[K]):
    def __init__(self, seconds: float = RENDER_SECONDS) -> None:
        self._seconds = seconds
        self._changed: dict[K, None] = {}
        self._next_render = -math.inf

    @property
    def due(self) -> float | None:
        """When to render next, if anything has changed."""
        return self._next_render if self._changed else None

    def mark(self, changed: K) -> None:
        self._changed[changed] = None

    def take(self, now: float) -> list[K]:
        """What to draw now, in the order that it first changed. Nothing, if it is too early."""
        if not self._changed or now < self._next_render:
            return []
        self._next_render = now + self._seconds
        changed, self._changed = list(self._changed), {}
        return changed
