"""A provider that answers each prompt in one known way, unless it stalls, resets or babbles."""

import random

from inkset import new_id
from inkset.testing import Call, Cut, Failure, Pause, Reply, Reset, ScriptedModel

_PIECES = [
    "ink",
    " ",
    "  ",
    "\n",
    "\r\n",
    "é",
    "e\u0301",
    "字",
    "🖋️",
    "\u2028",
    "\\n",
    '"',
    "data: ",
]
_RUBBISH = [b"data: {]\n\n", b"data: \xff\xfe\n\n", b'data: {"choices": 7}\n\n', b"data: [[[[\n\n"]


def deltas_for(prompt):
    """Numbered, so that a gap, a repeat or a swap shows."""
    chance = random.Random(prompt)
    return [f"{n}{chance.choice(_PIECES)}" for n in range(chance.randint(1, 120))]


def unreliable_model(chance):
    def reply(request):
        if request.prompt.startswith("pay") and request.messages[-1]["role"] == "user":
            return Call("pay", {"invoice": new_id()})
        steps = deltas_for(request.prompt)
        if chance.random() < 0.15:
            fault = chance.choice([Pause(), Reset(), Cut(), chance.choice(_RUBBISH), None])
            if fault is None:
                return Failure(chance.choice([429, 500, 503]))
            steps.insert(chance.randrange(len(steps)), fault)
        return Reply(*steps, rate=100)

    return ScriptedModel(reply)
