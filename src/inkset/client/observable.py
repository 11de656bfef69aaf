"""What the view models share: they name what changed, and report failures instead of raising."""

from collections.abc import Awaitable

from inkset.conversation.errors import InksetError
from inkset.conversation.signal import Signal


class Observable:
    def __init__(self) -> None:
        self.changed: Signal[[str]] = Signal()
        """Emits the name of the property that has a new value."""
        self.problem = ""
        """Why the last action failed."""

    async def require(self, action: Awaitable[bool]) -> None:
        """Raise the problem of one of this model's actions, for a caller that wants it raised."""
        if not await action and self.problem:
            raise InksetError("refused", self.problem)

    def _set(self, name: str, value: object) -> None:
        if getattr(self, name) != value:
            setattr(self, name, value)
            self.changed.emit(name)

    async def _attempt(self, action: Awaitable[object]) -> bool:
        self._set("problem", "")
        try:
            await action
        except InksetError as error:
            self._set("problem", error.message)
            return False
        return True
