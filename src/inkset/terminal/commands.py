"""The chat's own slash commands. Any other line is a prompt, which may name one of the app's."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from rich.segment import Segment

from inkset.terminal import theme
from inkset.terminal.lines import Line, hanging, wrap


class Command(NamedTuple):
    name: str
    argument: str
    summary: str
    pattern: str = ""  # of its argument: with any other, the line is a prompt

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.argument}".rstrip()

    @property
    def needs_argument(self) -> bool:
        return self.argument[:1] not in ("", "[")


_NUMBER, _ANYTHING = r"\d{0,9}", ".*"
COMMANDS = (
    Command("new", "", "Start a conversation"),
    Command("list", "", "List conversations"),
    Command("search", "WORDS", "Search every conversation", _ANYTHING),
    Command("more", "", "Continue the last list"),
    Command("open", "N|ID", "Open one from the last list, or by its id", r"\S*"),
    Command("older", "", "Show earlier turns"),
    Command("retry", "[N]", "Answer the last prompt again, or the Nth from last", _NUMBER),
    Command("edit", "[N]", "Change the last prompt, or the Nth from last", _NUMBER),
    Command("branch", "[N]", "Switch between a turn's retries and edits", _NUMBER),
    Command("withdraw", "[N]", "Take back the last queued prompt, or the Nth", _NUMBER),
    Command("attach", "FILE", "Add an image or a text file to the next prompt", _ANYTHING),
    Command("detach", "", "Remove the attachments"),
    Command("context", "", "Show how full the model's window is"),
    Command("copy", "", "Copy the last answer"),
    Command("rename", "TITLE", "Rename this conversation", _ANYTHING),
    Command("export", "[FILE]", "Save it as Markdown, or as FILE.json", _ANYTHING),
    Command("delete", "", "Delete this conversation"),
    Command("help", "", "Show commands and keys"),
    Command("quit", "", "Leave"),
)
_BY_NAME = {command.name: command for command in COMMANDS}
_KEYS = {
    "Enter": "Send, or queue behind the answer",
    "Alt+Enter": "New line; so is \\ and Enter",
    "Up, Down": "Earlier prompts",
    "Tab": "Complete a command or a path, or take a follow-up",
    "Ctrl+C": "Stop the answer, or clear the draft",
    "Ctrl+D": "Leave",
}
_COLUMN = 16


def parse(line: str) -> tuple[Command, str] | None:
    found = re.fullmatch(r"/(\w+)(?: +(.*))?", line.rstrip())
    if found and (command := _BY_NAME.get(found[1])):
        argument = found[2] or ""
        return (command, argument) if re.fullmatch(command.pattern, argument) else None
    return None


def as_prompt(line: str) -> str:
    """A doubled slash sends a line that would have been one of our commands."""
    return line[1:] if line.startswith("//") and parse(line[1:]) else line


def starting_with(draft: str) -> list[Command]:
    return [each for each in COMMANDS if draft and f"/{each.name}".startswith(draft)]


def entry(name: str, summary: str) -> Line:
    return [Segment(name.ljust(_COLUMN), theme.ACCENT), Segment(summary)]


def help_rows(width: int) -> list[Line]:
    def rows(entries: Iterator[Line]) -> list[Line]:
        return [row for name, summary in entries for row in hanging(name, [summary], width)]

    note = "Any other line goes to the backend. If its app has a /help of its own, type //help."
    return [
        *rows(entry(each.usage, each.summary) for each in COMMANDS),
        [],
        *rows(entry(key, summary) for key, summary in _KEYS.items()),
        [],
        *wrap([Segment(note, theme.FAINT)], width),
    ]


class CommandCompleter(Completer):
    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterator[Completion]:
        typed = document.text_before_cursor
        for command in starting_with(typed):
            yield Completion(f"/{command.name}" + " " * bool(command.argument), -len(typed))
        if path := re.fullmatch(r"/(?:attach|export) +(.*)", typed):
            paths = PathCompleter(expanduser=True)
            yield from paths.get_completions(Document(path[1]), complete_event)
