"""A count of what each user holds, against a limit for one and a limit for all."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from inkset.conversation.errors import InksetError


class Quota:
    def __init__(self, what: str, in_all: int, per_user: int) -> None:
        self._what = what
        self._in_all = in_all
        self._per_user = per_user
        self._held: Counter[str] = Counter()
        self._total = 0

    def refusal(self, user: str) -> InksetError | None:
        # Until users are identified there is one, with no name, and the whole limit is theirs.
        if user and self._held[user] >= self._per_user:
            message = f"You have {self._per_user} {self._what}, the most allowed."
            return InksetError("too_many", f"{message} Wait for one to end.")
        if self._total >= self._in_all:
            message = f"The server has {self._in_all} {self._what}, the most allowed."
            return InksetError("overloaded", f"{message} Try again shortly.")
        return None

    def take(self, user: str) -> None:
        self._held[user] += 1
        self._total += 1

    def give_back(self, user: str) -> None:
        self._held[user] -= 1
        self._total -= 1
        if not self._held[user]:
            del self._held[user]

    @contextmanager
    def holding(self, user: str) -> Iterator[None]:
        self.take(user)
        try:
            yield
        finally:
            self.give_back(user)
