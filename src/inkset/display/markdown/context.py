"""What the parts of one document's parser share."""

from collections.abc import Callable
from dataclasses import dataclass, field

from inkset.display.markdown.editor import Editor
from inkset.display.markdown.links import Definitions

# An inline mark costs about 1, a line 1 and 1 more for each level it is in, and a block or cell 4.
MOST_WORK = 200_000
BLOCK_WORK = 4
FORMULA_WORK = 40  # cheap to read, but slow for a browser to lay out


@dataclass
class Context:
    editor: Editor = field(default_factory=Editor)
    definitions: Definitions = field(default_factory=dict)
    revisions: list[Callable[[], None]] = field(default_factory=list)
    """To run at the end, when every link definition is known."""
    work: int = 0
    """Counts only what is done at every split of the text, so all splits run out at one place."""

    @property
    def exhausted(self) -> bool:
        """From here on, the text is drawn as it is."""
        return self.work > MOST_WORK
