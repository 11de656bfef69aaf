"""Markdown: the stream's changes as edits."""

from collections.abc import Iterator

from inkset.display import markdown as md
from inkset.web.flows.code import coloured
from inkset.web.flows.flow import LIGHT, computed
from inkset.web.patches import Edit, Edits


class MarkdownFlow:
    def __init__(self) -> None:
        self._stream = md.MarkdownStream()
        self._edits = Edits()
        self._depth = 0  # how many blocks are open
        self._length = 0

    async def feed(self, text: str) -> list[Edit]:
        self._length += len(text)
        heavy = len(text) > LIGHT
        changes = await computed(self._stream.feed, text, heavy=heavy)
        return await computed(self._draw, changes, heavy=heavy or any(map(_ends_code, changes)))

    async def finish(self) -> list[Edit]:
        changes = await computed(md.MarkdownStream.finish, self._stream, heavy=self._length > LIGHT)
        heavy = any(_ends_code(change) or isinstance(change, md.Revised) for change in changes)
        return await computed(self._draw, changes, heavy=heavy)

    def _draw(self, changes: list[md.Change]) -> list[Edit]:
        rest = iter(changes)
        for change in rest:
            self._apply(change, rest)
        if revised := {_top(each.block).id for each in changes if isinstance(each, md.Revised)}:
            for index, block in enumerate(self._stream.document.children):
                if block.id in revised:
                    self._edits.put("redo", 0, [index, md.block_html(block)])
        return self._edits.take()

    def _apply(self, change: md.Change, rest: Iterator[md.Change]) -> None:
        put = self._edits.put
        match change:
            case md.Extended(block, text, runs):
                self._extend(block, text, runs)
            case md.Added(block) if block.closed:
                put("blocks", self._depth, md.block_html(block))
                self._pass_over(block, rest)
            case md.Added(block):
                put("blocks", self._depth, "".join(md.shell_html(block)))
                self._depth += 1
            case md.Retracted(_, text, runs):
                self._retract(text, runs)
            case md.Closed(block):
                if isinstance(block, md.Code) and (drawn := coloured(block.text, block.language)):
                    put("colour", self._depth, drawn)
                elif isinstance(block, md.Table):
                    put("thaw", self._depth, 0)
                self._depth -= 1
            case md.Removed():
                self._depth -= 1
                put("drop", self._depth, 1)
            case md.Loosened(block):
                put("loosen", _depth_of(block), 0)

    def _pass_over(self, block: md.Block, rest: Iterator[md.Change]) -> None:
        """Skip the changes inside a block that was drawn whole. It may loosen a list around it."""
        for change in rest:
            if isinstance(change, md.Closed) and change.block is block:
                return
            if isinstance(change, md.Loosened) and _depth_of(change.block) <= self._depth:
                self._apply(change, rest)

    def _extend(self, leaf: md.Leaf, text: str, runs: tuple[md.Run, ...]) -> None:
        in_code = isinstance(leaf, md.Code)
        if text:
            self._edits.put("lines" if in_code else "type", self._depth, text)
        for run in runs:
            if text := _bare_text(run):
                self._edits.put("lines" if in_code else "text", self._depth, text)
            else:
                self._edits.put("add", self._depth, md.run_html(run))

    def _retract(self, text: str, runs: tuple[md.Run, ...]) -> None:
        for run in reversed(runs):
            if bare := _bare_text(run):
                self._edits.put("cut", self._depth, _units(bare))
            else:
                self._edits.put("drop", self._depth, 1)
        if text:
            self._edits.put("cut", self._depth, _units(text))


def _bare_text(run: md.Run) -> str:
    """The text of a run that has no element of its own."""
    return run.text if isinstance(run, md.Text) and not (run.style or run.link) else ""


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _ends_code(change: md.Change) -> bool:
    return isinstance(change, md.Closed) and isinstance(change.block, md.Code)


def _ancestors(block: md.Block) -> Iterator[md.Block]:
    while block.parent:
        yield (block := block.parent)


def _depth_of(block: md.Block) -> int:
    return sum(1 for _ in _ancestors(block))


def _top(block: md.Block) -> md.Block:
    return [block, *_ancestors(block)][-2]
