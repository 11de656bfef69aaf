"""A painter that knows only the changes, and checks what they promise."""

from dataclasses import replace

from inkset.display import markdown as md


def characters(runs):
    """Runs in a form that doesn't depend on where text is divided."""
    return [
        piece
        for run in runs
        for piece in (
            [(character, run.style, run.link) for character in run.text]
            if isinstance(run, md.Text)
            else [run]
        )
    ]


class Mirror:
    def __init__(self):
        self.document = md.Document()
        self.path = [self.document]
        self.blocks = {0: self.document}
        self.settled = []

    def apply(self, changes):
        for change in changes:
            if isinstance(change, md.Added):
                self._add(change.block)
            else:
                self._edit(self.blocks[change.block.id], change)

    def _add(self, live):
        assert live.parent.id == self.path[-1].id
        assert live.id not in self.blocks
        empty = {"children": [], "runs": [], "tail": (), "loose": False, "closed": False}
        block = replace(live, **{name: empty[name] for name in empty if hasattr(live, name)})
        block.parent = self.path[-1]
        block.parent.children.append(block)
        self.blocks[block.id] = block
        self.path.append(block)
        self.settled = []

    def _edit(self, block, change):
        if not isinstance(change, md.Revised | md.Loosened):
            assert block is self.path[-1]
        match change:
            case md.Extended(_, text, runs):
                assert text or runs
                if text:
                    last = block.runs[-1]
                    block.runs[-1] = md.Text(last.text + text, last.style, last.link)
                block.runs += runs
            case md.Retracted(_, text, runs):
                for run in reversed(runs):
                    assert block.runs.pop() == run
                if text:
                    last = block.runs[-1]
                    assert last.text.endswith(text)
                    block.runs[-1] = md.Text(last.text[: -len(text)], last.style, last.link)
            case md.Settled(_, runs):
                self.settled += characters(runs)
            case md.Removed():
                assert not self.settled
                self.path.pop().parent.children.pop()
            case md.Closed():
                if isinstance(block, md.Leaf):
                    assert self.settled == characters(block.runs)
                self.path.pop().closed = True
            case md.Loosened():
                assert not block.closed
                block.loose = True
            case md.Revised(live):
                assert block.closed
                block.runs = list(live.runs)
        if isinstance(change, md.Extended | md.Retracted | md.Settled):
            assert characters(block.runs)[: len(self.settled)] == self.settled
            assert all(run.text for run in block.runs if isinstance(run, md.Text))

    def check(self, stream):
        if self.path and isinstance(leaf := self.path[-1], md.Leaf):
            live = stream.document
            while isinstance(live, md.Container):
                live = live.children[-1]
            assert self.settled + characters(live.tail) == characters(leaf.runs)
            leaf.tail = live.tail
            assert self.document == stream.document
            leaf.tail = ()
        else:
            assert self.document == stream.document


def streamed(pieces):
    """The finished stream, with every change checked on the way."""
    stream, mirror = md.MarkdownStream(), Mirror()
    for piece in pieces:
        mirror.apply(stream.feed(piece))
        mirror.check(stream)
    mirror.apply(stream.finish())
    mirror.check(stream)
    assert not mirror.path
    return stream
