"""Which processes on a SQLite file are alive: each holds a lock that the system drops for it."""

from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from inkset.conversation.turns import new_id


class OwnerLocks:
    def __init__(self, folder: Path) -> None:
        self.ours = new_id()
        self._folder = folder
        self._held = self._lock(self.ours)

    def starting(self) -> AbstractContextManager[object]:
        """Processes start one at a time: the switch to WAL mode does not wait for a lock."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        return FileLock(self._folder / "starting", timeout=60, mode=0o600)

    def acquire(self) -> None:
        for path in self._folder.glob("*.lock"):
            self.is_alive(path.stem)
        self._held.acquire()

    def release(self) -> None:
        if self._held.is_locked:
            self._held.release()
            Path(self._held.lock_file).unlink(missing_ok=True)

    def is_alive(self, owner: str) -> bool:
        """Also clears away the lock file of an owner that has died."""
        lock = self._lock(owner)
        if not Path(lock.lock_file).exists():
            return False
        try:
            lock.acquire()
        except Timeout:
            return True
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)
        return False

    def _lock(self, owner: str) -> FileLock:
        return FileLock(self._folder / f"{owner}.lock", timeout=0, mode=0o600, thread_local=False)
