"""Which writers are alive. Each holds a file lock, which the system releases however the process ends."""

from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout


class Presence:
    def __init__(self, directory: Path) -> None:
        self.id = uuid4().hex
        self._directory = directory
        self._path = directory / f"{self.id}.writer"
        self._lock = FileLock(self._path, thread_local=False)
        # Keeps a sweep from seeing a new writer's file before it is locked.
        self._sweeping = FileLock(directory / "sweep.lock")
        with self._sweeping:
            self._lock.acquire()

    def alive(self) -> set[str]:
        """The ids of running writers. The files of the others are removed."""
        alive = {self.id}
        with self._sweeping:
            for path in set(self._directory.glob("*.writer")) - {self._path}:
                try:
                    with FileLock(path, blocking=False):
                        pass
                except Timeout:
                    alive.add(path.stem)
                else:
                    path.unlink(missing_ok=True)
        return alive

    def close(self) -> None:
        self._lock.release()
        self._path.unlink(missing_ok=True)
