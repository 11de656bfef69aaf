"""A list of listeners."""

from collections.abc import Callable
from typing import Generic, ParamSpec

P = ParamSpec("P")


class Signal(Generic[P]):
    def __init__(self) -> None:
        self._listeners: tuple[Callable[P, object], ...] = ()

    def listen(self, listener: Callable[P, object]) -> Callable[[], None]:
        """Call `listener` at each emission, until the returned function is called."""
        self._listeners += (listener,)

        def forget() -> None:
            self._listeners = tuple(other for other in self._listeners if other is not listener)

        return forget

    def emit(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for listener in self._listeners:
            listener(*args, **kwargs)
