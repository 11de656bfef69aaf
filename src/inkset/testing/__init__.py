"""What tests of agents and apps need."""

from inkset.testing.model import Received, ScriptedModel
from inkset.testing.running import connect, run
from inkset.testing.script import Call, Cut, Failure, Pause, Raw, Reasoning, Reply, Reset

__all__ = [
    "Call",
    "Cut",
    "Failure",
    "Pause",
    "Raw",
    "Reasoning",
    "Received",
    "Reply",
    "Reset",
    "ScriptedModel",
    "connect",
    "run",
]
