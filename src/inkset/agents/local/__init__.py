"""The embedded model: llama.cpp in a child process, behind an OpenAI-compatible endpoint."""

from inkset.agents.local.model import LocalModel
from inkset.agents.local.sharing import share_local_models

__all__ = ["LocalModel", "share_local_models"]
