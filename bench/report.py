"""A measured figure, and a table of them."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """`ours` against `theirs`, where less is better.

    Give `better` for "at least this many times less than theirs", or `within` for "at most this
    many times theirs". Where more is better, give `at_least`. With none, it has no goal.
    """

    measure: str
    unit: str
    ours: float
    against: str
    theirs: float
    better: float | None = None
    within: float | None = None
    at_least: float | None = None

    @property
    def ratio(self) -> str:
        if not (self.within or self.at_least) and self.ours < self.theirs:
            return f"{self.theirs / max(self.ours, 1e-9):,.1f}x less"
        return f"{self.ours / self.theirs:,.2f}x"

    @property
    def goal(self) -> str:
        if self.better:
            met, goal = self.ours * self.better <= self.theirs, f"{self.better:g}x less"
        elif self.within:
            met, goal = self.ours <= self.theirs * self.within, f"at most {self.within:g}x"
        elif self.at_least:
            met, goal = self.ours >= self.theirs * self.at_least, f"at least {self.at_least:g}x"
        else:
            return ""
        return goal if met else f"{goal}: **missed**"


def print_table(figures: Iterable[Figure]) -> None:
    print("| Measure | Inkset | Against | Its value | Ratio | Goal |")
    print("| --- | ---: | --- | ---: | ---: | --- |")
    for each in figures:
        ours, theirs = (f"{_number(value)} {each.unit}" for value in (each.ours, each.theirs))
        cells = (each.measure, ours, each.against, theirs, each.ratio, each.goal)
        print(f"| {' | '.join(cells)} |", flush=True)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
