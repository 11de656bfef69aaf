"""Textual's `Markdown.append`. Reads a job of bench/terminal.py, and prints CPU seconds each.

It runs headless, which spares it the writing of its output.
"""

import asyncio
import json
import os
import sys
import time

from textual.app import App
from textual.containers import VerticalScroll
from textual.widgets import Markdown

job = json.load(sys.stdin)


class Answer(App):
    def compose(self):
        with VerticalScroll():
            yield Markdown()

    def on_ready(self):
        self.query_one(VerticalScroll).anchor()
        self.run_worker(self.measure())

    async def add(self, text):
        markdown, painted = self.query_one(Markdown), asyncio.Event()
        await markdown.append(text)
        markdown.call_after_refresh(painted.set)
        await painted.wait()

    async def measure(self):
        await self.add(job["start"])
        await self.add(job["deltas"][0])  # which also waits out the first layout
        costs = []
        for delta in job["deltas"][1:]:
            began = time.process_time()
            await self.add(delta)
            costs.append(time.process_time() - began)
            if sum(costs) > job["seconds"]:
                break
        print(sum(costs) / len(costs), file=sys.__stdout__, flush=True)
        os._exit(0)  # taking thousands of widgets down would last longer than the measurement


Answer().run(headless=True, size=(job["columns"], job["rows"]))
