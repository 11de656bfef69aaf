"""Gets a model's GGUF file onto this machine, once."""

import os
import re
import shutil
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from inkset.agents.local.spec import AnySource, DiskFile, HubFile, HubWeights
from inkset.conversation.errors import InksetError

_PIECE = re.compile(r"(.+)-\d{5}-of-(\d{5})\.gguf")


def obtain(source: AnySource) -> Path:
    match source:
        case DiskFile():
            return Path(source.path)
        case HubFile():
            first, *_ = [_hub_file(source.repository, file) for file in _pieces(source.file)]
            return first
        case HubWeights():
            return _converted(source)


def _pieces(file: str) -> list[str]:
    """A large model is split into files. llama.cpp is given the first, and finds the others."""
    if not (split := _PIECE.fullmatch(file)):
        return [file]
    stem, count = split.groups()
    return [f"{stem}-{number:05}-of-{count}.gguf" for number in range(1, int(count) + 1)] or [file]


def _hub_file(repository: str, file: str) -> Path:
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(repository, file)
    return Path(cached) if isinstance(cached, str) else _download(repository, file)


def _converted(source: HubWeights) -> Path:
    cache = Path(os.environ.get("INKSET_CACHE") or user_cache_path("inkset")) / "models"
    model = cache / f"{source.name}-{source.revision[:8]}-Q8_0.gguf"
    if not model.exists():
        with FileLock(model.with_suffix(".lock")):
            if not model.exists():  # unless the process that we waited for made it
                _build(source, model)
    return model


def _build(source: HubWeights, model: Path) -> None:
    """Work in a folder beside `model`, which appears only when it is whole and on disk."""
    from inkset.agents.local.convert import INPUTS, convert

    work = model.with_suffix(".partial")
    print(f"Downloading {source.repository}. This happens once.", file=sys.stderr)
    for file in INPUTS:
        _download(source.repository, file, source.revision, work)
    print(f"Converting it to {model}", file=sys.stderr)
    draft = work / model.name
    convert(work, draft)
    with draft.open("r+b") as written:
        os.fsync(written.fileno())
    draft.replace(model)
    shutil.rmtree(work)


def _download(
    repository: str, file: str, revision: str | None = None, folder: Path | None = None
) -> Path:
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(repository, file, revision=revision, local_dir=folder))
    except errors.GatedRepoError:
        cause = "it is gated. Accept its terms on Hugging Face, and set HF_TOKEN"
    except (errors.RepositoryNotFoundError, errors.RemoteEntryNotFoundError):
        cause = "Hugging Face has no such file, or it is private and HF_TOKEN is not set"
    except errors.HfHubHTTPError as error:
        cause = f"Hugging Face answered {error.response.status_code}"
    except errors.LocalEntryNotFoundError:
        cause = "Hugging Face can't be reached. Check the connection, or name a file as local:PATH"
    raise InksetError("model_unavailable", f"Can't download {repository}/{file}: {cause}.")
