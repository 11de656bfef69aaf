"""Every kind of part, and tool calls with their approvals."""

import json

from inkset import (
    ApprovalRequested,
    Citation,
    DataDelta,
    Finish,
    FollowUps,
    Metadata,
    Notice,
    PartCompleted,
    PartStarted,
    Plan,
    ReasoningDelta,
    Status,
    StepEnded,
    StepStarted,
    TextDelta,
    ToolArgumentsDelta,
    ToolCallReady,
    ToolCallStarted,
    ToolProgress,
    ToolResult,
    Usage,
    component_part,
    custom_part,
    file_part,
)
from inkset.conversation.errors import InksetError
from inkset.conversation.messages import Part
from inkset.conversation.turns import Turn, new_id
from inkset.terminal.answer import AnswerView
from inkset.testing import Pause
from tests.support.agents import Script, asker
from tests.support.chats import chat_at


def tool_call(id, name, **arguments):
    text = json.dumps(arguments)
    return [ToolCallStarted(id, name), ToolArgumentsDelta(text, id), ToolCallReady(id)]


def test_reasoning_text_sources_and_follow_ups_are_drawn_in_order(chat):
    steps = [
        ReasoningDelta("Let me think."),
        "The answer.",
        Citation("Tide tables", "https://tides.example/a", "High at noon"),
        Notice("One source timed out."),
        FollowUps(["And tomorrow?"]),
        *(Metadata({"model": "tiny"}), Usage(10, 2000), Finish("length")),
    ]
    terminal = chat(Script(go=steps), columns=100)
    terminal.enter("go")
    terminal.see("Tab for a follow-up")
    assert [row.strip() for row in terminal.text.partition("› go")[2].split("\n") if row][:7] == [
        "┊ Let me think.",
        "The answer.",
        "! One source timed out.",
        "[1] Tide tables https://tides.example/a",
        "“High at noon”",
        "↳ And tomorrow?",
        "✓ Completed and saved · tiny · 10 in, 2,000 out · Cut off at the token limit",
    ]
    assert terminal.style_of("Let me think").italics
    terminal.press("tab", "enter")
    terminal.see("echo And tomorrow?")


def test_status_steps_and_code_are_shown_before_the_answer_ends(chat):
    first, second = Pause(), Pause()
    steps = [
        *(Plan(["Search", "Write", "Check"]), StepStarted("Search"), Status("Reading 3 pages")),
        first,
        *(StepEnded("Search"), StepStarted("Write")),
        PartStarted("code", "c", {"language": "python", "name": "tides.py"}),
        *(TextDelta("import math", "c"), PartCompleted("c"), StepEnded("Write", "failed")),
        second,
        InksetError("broken", "The model went away."),
    ]
    terminal = chat(Script(go=steps))
    terminal.enter("go")
    terminal.see("Generating · Reading 3 pages")
    assert "● Search\n  ○ Write\n  ○ Check" in terminal.screen
    first.release()
    terminal.see("✗ Write")
    assert "tides.py · python" in terminal.screen
    assert terminal.style_of("import").fg == "magenta"
    second.release()
    terminal.see("✗ Failed: The model went away.")
    terminal.see("/retry tries again")
    for row in ("✓ Search", "✗ Write", "○ Check (skipped)", "import math"):
        assert terminal.text.count(row) == 1


def test_any_other_part_is_a_summary_and_a_link_to_the_page(chat):
    steps = [
        file_part("chart.png", b"\x89PNG\r\n\x1a\n" + bytes(2040)),
        PartStarted("artifact", attributes={"title": "Report"}, text="<h1>", streaming=False),
        *(DataDelta('{"a": 1}'), PartCompleted()),
        component_part("choice", options=["a"]),
        custom_part("acme:map", "A map of Oslo"),
    ]
    terminal = chat(Script(go=steps))
    terminal.enter("go")
    terminal.see("Completed and saved")
    summaries = ["chart.png (2 KiB)", "Artifact: Report", "Data", "Component: choice"]
    for summary in (*summaries, "A map of Oslo"):
        assert f"◆ {summary}\n  └ {terminal.url}/c/{terminal.conversation}" in terminal.text


def test_a_tool_call_shows_its_arguments_progress_and_result(chat):
    pause = Pause()
    steps = [
        *tool_call("a", "weather", city="Tromsø", days=2),
        *tool_call("b", "upload", data="x" * 1_000_000),
        ToolProgress("a", "Asking the station", 0.5),
        pause,
        ToolResult("b", "Too large\n" * 1000, failed=True),
        ToolResult("a", "Snow"),
    ]
    terminal = chat(Script(go=steps))
    terminal.enter("go")
    terminal.see("50% · Asking the station")
    pause.release()
    terminal.see("Completed and saved")
    assert '● weather  city: "Tromsø"  days: 2\n  └ Done · Snow' in terminal.text
    assert "… 977 KiB in all, on the page\n  └ Failed\n    Too large" in terminal.text
    assert "Running" not in terminal.text
    assert terminal.text.count("\n") < 40


def test_each_approval_is_asked_for_in_turn(chat):
    terminal = chat(asker)
    terminal.enter("a b")
    terminal.see("Allow tool? y or n")
    assert "Needs approval · May I?" in terminal.screen
    terminal.enter("y")
    terminal.see("Approved")
    terminal.enter("no")
    terminal.see("Completed and saved")
    assert "a:True b:False" in terminal.text
    assert "Done, approved · ran" in terminal.text
    assert "Declined" in terminal.text
    assert "Needs approval" not in terminal.text


def test_what_is_to_be_approved_is_shown_in_full(chat):
    script = "\n".join(f"step_{number}" for number in range(60))
    steps = [
        PartStarted("text", "open", text="This part stays open."),
        *tool_call("a", "shell", script=script),
        ApprovalRequested("a"),
    ]
    terminal = chat(Script(go=steps), rows=12)
    terminal.enter("go")
    terminal.see("Allow shell?")
    assert [word for word in terminal.text.split() if "step_" in word] == script.split()
    terminal.press("ctrl+c")
    terminal.see("Stopped and saved")
    assert "Not run" in terminal.text


async def test_another_client_can_decide(chat):
    terminal = chat(asker)
    async with chat_at(terminal.url, terminal.conversation) as other:
        turn = await other.send("a")
        terminal.see("Allow tool?")
        await other.backend.decide(other.id, turn.id, "a", True)
    terminal.see("Completed and saved")
    assert "a:True" in terminal.text
    assert "Allow" not in terminal.text


async def test_a_late_yes_neither_approves_the_next_call_nor_becomes_a_prompt(chat):
    terminal = chat(asker)
    async with chat_at(terminal.url, terminal.conversation) as other:
        turn = await other.send("a b")
        terminal.see("Allow tool?")
        terminal.type("y")
        terminal.see("┃ y")
        await other.backend.decide(other.id, turn.id, "a", True)
        terminal.see("Approved")
        terminal.press("enter")
        terminal.see("That call to tool no longer waits")
        terminal.see("Allow tool?")
        await other.backend.decide(other.id, turn.id, "b", False)
        terminal.see("a:True b:False")
        terminal.enter("y")
        terminal.see("That call to tool no longer waits", 2)
        assert len(await other.states()) == 1


def test_a_yes_approves_only_a_call_that_was_on_show_and_is_otherwise_a_prompt(chat):
    terminal = chat(asker)
    terminal.enter("a b")
    terminal.see("Allow tool?")
    terminal.type("y\ry\r")
    terminal.see("typed before the question")
    terminal.enter("n")
    terminal.see("a:True b:False")
    terminal.enter("y")
    terminal.see("› y")


def test_parts_that_wait_behind_an_open_one_add_nothing_to_a_drawing():
    text = Part("text", "text", "Open", streaming=True)
    turn = Turn(new_id(), "running")
    turn.answer.parts.append(text)
    view, tallest = AnswerView("page"), []
    for number in range(1000):
        turn.answer.parts.append(Part(str(number), "notice", f"n{number}", streaming=False))
        tallest.append(len(view.draw(turn, 80).live))
    assert tallest[-1] == tallest[200]
    text.streaming = False
    rows = ["".join(piece.text for piece in row) for row in view.draw(turn, 80).settled]
    assert rows[1::2] == ["Open", *(f"! n{number}" for number in range(1000))]
    assert not any(rows[::2])
