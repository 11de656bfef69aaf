"""What goes wrong around the backends of a fault run."""

import asyncio
import signal
import subprocess
from contextlib import asynccontextmanager

import psutil

from tests.support import needs


class Mishaps:
    def __init__(self, servers, postgres, chance, tally, long):
        self._free = list(servers)
        self._servers, self._postgres, self._chance, self._tally = servers, postgres, chance, tally
        # The long ones outlast the time-outs that free what a frozen process holds.
        self._freezes = [0.3, 1, 2, 2, 6, 12, 23] if long else [0.3, 1]

    async def cause(self, kills, every):
        """Kill so many backends. After each `every` of them, another mishap runs beside."""
        others = [self._freeze, self._fill_disk] + [self._crash_postgres] * bool(self._postgres)
        due = asyncio.Queue()

        async def beside():
            while mishap := await due.get():
                await mishap()

        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(beside())
            for number in range(kills):
                await asyncio.sleep(self._chance.uniform(0, 0.6))
                await self._kill()
                if number % every == 0:
                    due.put_nowait(others[number // every % len(others)])
            due.put_nowait(None)

    @asynccontextmanager
    async def _victim(self):
        server = self._free.pop(self._chance.randrange(len(self._free)))
        yield server
        self._free.append(server)

    async def _kill(self):
        async with self._victim() as server:
            assert server.process.poll() is None, f"A backend died by itself:\n{server.log[-3000:]}"
            server.kill()
            self._tally["kills"] += 1
            while not await asyncio.to_thread(server.try_start):  # the store may be down
                self._tally["refused starts"] += 1

    async def _freeze(self):
        async with self._victim() as server:
            server.process.send_signal(signal.SIGSTOP)
            await asyncio.sleep(self._chance.choice(self._freezes))
            server.process.send_signal(signal.SIGCONT)
        self._tally["freezes"] += 1

    async def _fill_disk(self):
        if self._postgres:
            pids = [child.pid for child in psutil.Process(self._postgres.pid).children()]
        else:
            pids = [server.process.pid for server in self._servers]
        user = self._postgres and self._postgres.user

        def limit_files(size):
            # To a process that may write no byte of any file, every disk is full.
            for pid in pids:
                command = [needs.program("prlimit"), f"--fsize={size}:", f"--pid={pid}"]
                done = subprocess.run(command, user=user, capture_output=True)
                assert done.returncode == 0 or b"No such process" in done.stderr, done.stderr

        await asyncio.to_thread(limit_files, 0)
        await asyncio.sleep(self._chance.uniform(0.2, 1))
        await asyncio.to_thread(limit_files, "unlimited")
        self._tally["full disks"] += 1

    async def _crash_postgres(self):
        await asyncio.to_thread(self._postgres.crash)
        await asyncio.sleep(self._chance.uniform(0, 1))
        await asyncio.to_thread(self._postgres.start)
        self._tally["PostgreSQL crashes"] += 1
