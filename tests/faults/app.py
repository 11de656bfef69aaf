"""The backend of a fault run. It tells a witness of every generation and every tool run."""

import json
import os
import random
import socket
from functools import cache

from inkset import App, Assistant, Limits
from inkset.agents.tools import tool
from inkset.engine.commit import Lease
from inkset.engine.life import OWNER_DIED, Life
from inkset.store import conversations, log, turns


@cache
def witness():
    return socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)


def testify(*words):
    # A datagram outlives our death, and needs no room on the disk.
    witness().sendto(json.dumps(words).encode(), os.environ["WITNESS"])


@tool(approval=True)
async def pay(invoice: str) -> str:
    testify("paid", invoice)
    return f"Paid {invoice}."


class Witnessed(Assistant):
    def __call__(self, request):
        decided = [p.id for p in request.answer.parts if p.call and p.call.approved is not None]
        testify("generated", request.turn, len(decided))
        return super().__call__(request)


def plant_lossy_log():
    """Now and then, readers are sent text that was not written."""
    append = log.append_outputs

    def lossy(db, outputs):
        batches = append(db, outputs)
        for key, batch in batches:
            if batch.events[-1].type == "text_delta" and random.random() < 0.1:
                db.run(
                    "DELETE FROM log WHERE conversation = ? AND position = ?", key, batch.position
                )
        return batches

    log.append_outputs = lossy


def plant_rerun():
    """A turn whose process died is run again, where it should fail."""
    fail = Life.fail

    def rerun(life, commit, key, token, error):
        if error != OWNER_DIED or not (row := life._held(commit, key, token)):
            return fail(life, commit, key, token, error)
        lease = Lease(token[::-1], turns.update(commit.db, row._replace(owner=life.database.owner)))
        conversations.set_run(commit.db, key, lease.token)
        return commit.granted.append(lease)

    Life.fail = rerun


PLANTS = {"lossy-log": plant_lossy_log, "rerun": plant_rerun}
if plant := os.environ.get("PLANT"):
    PLANTS[plant]()

agent = Witnessed("openai:scripted", tools=[pay], first_token_timeout=1.5, silence_timeout=1.5)
app = App(agent, limits=Limits(shutdown_seconds=0.5))
