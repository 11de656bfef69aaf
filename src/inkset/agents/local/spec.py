"""Which model a `local:…` name means."""

import re
from pathlib import Path

from msgspec import Struct

from inkset.conversation.errors import InksetError

DEFAULT = "HuggingFaceTB/SmolLM2-360M-Instruct"
# Pinned, because the converter is written for these weights and this tokenizer.
_REVISIONS = {
    DEFAULT: "a10cc1512eabd3dde888204e902eca88bddb4951",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
}
_HUB_FILE = re.compile(r"(\w[\w.-]*/\w[\w.-]*)/(.+\.gguf)", re.IGNORECASE)


class Source(Struct, frozen=True, tag=True):
    name: str


class DiskFile(Source, frozen=True):
    path: str


class HubFile(Source, frozen=True):
    repository: str
    file: str


class HubWeights(Source, frozen=True):
    """Weights that are converted to GGUF on first use."""

    repository: str
    revision: str


AnySource = DiskFile | HubFile | HubWeights


def parse(spec: str) -> AnySource:
    """The source of a model. A file that exists wins over a hub file of the same name."""
    scheme, _, target = spec.partition(":")
    if scheme != "local":
        raise InksetError("bad_model", f"An embedded model's name starts with `local`: {spec!r}.")
    target = target or DEFAULT
    if revision := _REVISIONS.get(target):
        return HubWeights(target.partition("/")[2], target, revision)
    path = Path(target).expanduser()
    if path.is_file():
        return DiskFile(path.stem, str(path.resolve()))
    if found := _HUB_FILE.fullmatch(target):
        return HubFile(path.stem, found[1], found[2])
    raise InksetError(
        "bad_model",
        f"There is no model file at {target!r}. "
        "Name a GGUF file as local:PATH, or one on Hugging Face as local:OWNER/REPO/FILE.gguf.",
    )
