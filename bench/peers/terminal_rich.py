"""Rich's `Live` with `Markdown`. Reads a job of bench/terminal.py, and prints CPU seconds each."""

import json
import os
import sys
import time

from rich.console import Console
from rich.live import Live
from rich.markdown import Markdown

job = json.load(sys.stdin)
text, costs = job["start"], []
with open(os.devnull, "w") as out:
    console = Console(file=out, force_terminal=True, width=job["columns"], height=job["rows"])
    with Live(Markdown(text), console=console, auto_refresh=False) as live:
        live.refresh()
        for delta in job["deltas"]:
            began = time.process_time()
            text += delta
            live.update(Markdown(text), refresh=True)
            costs.append(time.process_time() - began)
            if sum(costs) > job["seconds"]:
                break
print(sum(costs) / len(costs))
