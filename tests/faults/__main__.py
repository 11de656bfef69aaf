"""The long fault run, on both stores."""

import asyncio
import sys
from typing import Literal

import cyclopts

from tests.faults.run import fault_run
from tests.support.postgres import PostgresServer


def main(
    *,
    kills: int = 1000,
    seed: int = 1,
    store: Literal["sqlite", "postgres", "both"] = "both",
    plant: Literal["", "lossy-log", "rerun"] = "",
):
    """Kill backends under load, and hold what clients saw against the store.

    Args:
        plant: A fault to put into the backends, to see the checker catch it.
    """
    stores = ["sqlite", "postgres"] if store == "both" else [store]
    broken = 0
    with PostgresServer() as postgres:
        for name in stores:
            run = fault_run(seed, kills // len(stores), name == "postgres" and postgres, plant)
            record, violations = asyncio.run(run)
            print(f"{name}, seed {seed}: {len(violations)} violations", *violations[:20], sep="\n")
            print(
                *(f"  {count:7,} {what}" for what, count in sorted(record.tally.items())), sep="\n"
            )
            broken += len(violations)
    sys.exit(bool(broken))


cyclopts.run(main)
