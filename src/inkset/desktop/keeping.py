"""Rename, export and delete: the questions that each asks, and then its action."""

import asyncio
import re

from PySide6.QtWidgets import QWidget

from inkset.conversation.export import EXTENSIONS, Format
from inkset.desktop import dialogs
from inkset.desktop.bindings import Bindings


async def rename(bindings: Bindings, parent: QWidget, conversation: str, title: str) -> None:
    new = await dialogs.ask_text(parent, "Title of the conversation", title, "Rename")
    if new is not None and new != title:
        await bindings.conversations.rename(conversation, new)
        bindings.problem.emit(bindings.conversations.problem)


async def delete(bindings: Bindings, parent: QWidget, conversation: str, title: str) -> None:
    consequence = "Its text and attachments are removed for good."
    if await dialogs.confirm(parent, f"Delete “{title}”?", consequence, "Delete"):
        deleted = await bindings.conversations.delete(conversation)
        bindings.problem.emit(bindings.conversations.problem)
        if deleted and conversation == bindings.chat.conversation_id:
            await bindings.chat.new_conversation()


async def export(bindings: Bindings, parent: QWidget, format: Format) -> None:
    name = "-".join(re.findall(r"\w+", bindings.chat.title))[:60] or "conversation"
    path = await dialogs.pick_destination(parent, name, EXTENSIONS[format])
    if path and (data := await bindings.chat.export(format)) is not None:
        try:
            await asyncio.to_thread(path.write_bytes, data)
        except OSError as error:
            bindings.problem.emit(f"{path} can't be written: {error.strerror}.")
