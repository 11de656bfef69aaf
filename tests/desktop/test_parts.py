"""Each kind of part, as the window draws it."""

from inkset import (
    ApprovalRequested,
    Citation,
    FollowUps,
    InksetError,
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
)
from inkset.conversation.parts import component_part, custom_part, file_part
from inkset.testing import Pause
from tests.desktop.pictures import RED, png
from tests.support.agents import Script


def test_a_tool_call_shows_its_arguments_then_its_progress_then_its_result(open_window):
    writing, working = Pause(), Pause()
    steps = [
        *(ToolCallStarted("a", "look_up"), ToolArgumentsDelta('{"city":', "a"), writing),
        *(ToolArgumentsDelta('"Oslo"}', "a"), ToolCallReady("a")),
        *(ToolProgress("a", "3 of 5", 0.6), working, ToolResult("a", "<i>Rain</i>\nall day")),
        *(ToolCallStarted("b", "book"), ToolArgumentsDelta("{cut", "b"), ToolCallReady("b")),
        ToolResult("b", "Bad arguments", failed=True),
    ]
    window = open_window(Script(go=steps))

    def shows(*lines, call=0):
        window.wait(lambda: set(lines) <= set(window.find("tool_call", call).text.splitlines()))

    window.send("go")
    shows("look_up", '{"city":', "Preparing")
    writing.release()
    shows('{"city":"Oslo"}', "Running", "3 of 5", "60%")
    working.release()
    shows("Done", "<i>Rain</i> all day")
    window.click("look_up")
    shows('  "city": "Oslo"', "<i>Rain</i>", "all day")
    shows("book", "Failed", "{cut", "Bad arguments", call=1)


def test_each_call_is_approved_or_declined_with_its_arguments_in_view(open_window):
    async def agent(request):
        for part in request.answer.parts:
            yield ToolResult(part.id, f"{part.id} approved: {part.call.approved}")
        for id in [] if request.answer.parts else ["old", "new"]:
            yield ToolCallStarted(id, "remove")
            yield ToolArgumentsDelta(f'{{"path":"{id}"}}', id)
            yield ToolCallReady(id)
            yield ApprovalRequested(id, f"Remove {id}?")

    window = open_window(agent)
    window.send("go")
    window.wait_for_status("Waiting for approval")
    assert {"Needs approval", '  "path": "old"', "Remove old?"} <= set(window.text.splitlines())
    window.click("Approve", 0)
    window.wait(lambda: len(window.controls("Decline")) == 1)
    window.click("Decline")
    window.wait_for_status("Completed")
    assert window.texts("call-state") == ["Done, approved", "Declined"]
    assert {"old approved: True", "new approved: False"} <= set(window.text.splitlines())


def test_reasoning_status_steps_and_code_are_drawn_as_they_happen(open_window):
    thinking, stepping = Pause(), Pause()
    steps = [
        *(ReasoningDelta("Let me *see*."), Status("Searching"), thinking),
        *(Plan(["Read", "Write", "Ship"]), StepStarted("Read"), StepEnded("Read")),
        *(StepStarted("Write"), PartStarted("code", "c", {"language": "python", "name": "a.py"})),
        *(TextDelta("x = '**'\n", "c"), PartCompleted("c"), stepping),
        *(StepEnded("Write", "failed"), TextDelta("y = 2\n", "c")),
    ]
    window = open_window(Script(go=steps))
    window.send("go")
    window.wait(lambda: "Let me see." in window.text and "Searching" in window.text)
    thinking.release()
    window.wait(lambda: window.texts("code") == ["x = '**'\n"])
    assert window.texts("plan") == ["✓\tRead\n●\tWrite\n○\tShip"]
    assert window.texts("reasoning") == ["Reasoning"]
    assert "Searching" not in window.text
    stepping.release()
    window.wait_for_status("Completed")
    assert window.texts("plan") == ["✓\tRead\n✗\tWrite\n–\tShip"]
    window.ask("click_copy", "x = ")
    assert window.clipboard == "x = '**'\ny = 2\n"
    window.click("Reasoning")
    window.wait_for("Let me see.")


def test_citations_and_images_are_drawn_and_other_parts_link_to_the_page(open_window):
    svg = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    steps = [
        Citation("The manual", "https://example.com/manual", "Pools are <b>small</b>"),
        Citation("A script", "file:///nowhere/run.sh"),
        file_part("chart.png", png()),
        PartStarted("image", attributes={"name": "a.svg"}, streaming=False, data=svg),
        file_part("table.csv", b"a,b"),
        PartStarted("artifact", attributes={"title": "Report"}, text="<p>", streaming=False),
        component_part("picker"),
        custom_part("acme:map", "A map of Oslo"),
        FollowUps(["Q&A please"]),
    ]
    window = open_window(Script(go=steps))
    window.send("go")
    window.wait_for_status("Completed")
    assert window.texts("citation") == [
        "[1] The manual  example.com\n“Pools are <b>small</b>”",
        "[2] A script  file:///nowhere/run.sh",
    ]
    window.click("chart.png")
    assert window.ask("color", "chart.png") == RED
    window.wait_for("This image can't be shown.")
    summaries = {"table.csv (3 B)", "Artifact: Report", "Component: picker", "A map of Oslo"}
    assert summaries <= set(window.text.splitlines())

    window.ask("click_text", "A script")
    window.ask("click_text", "The manual")
    window.click("Open in browser")
    page = f"{window.url}/c/{window.conversation}"
    assert window.ask("opened") == ["https://example.com/manual", page]
    window.click("Q&A please")
    window.wait(lambda: window.answers == ["echo Q&A please"] and "Q&&A" not in window.text)


def test_errors_are_shown_with_a_retry_where_it_can_help(open_window):
    agent = Script(
        flaky=[Notice("The cache is stale"), "So far", InksetError("provider", "It went <away>.")],
        long=[InksetError("context_overflow", "Too long.")],
    )
    window = open_window(agent)
    window.send("flaky")
    window.wait_for("It went <away>.")
    assert (window.status, window.text.count("It went <away>.")) == ("Failed", 1)
    assert (window.texts("notice"), window.answers) == (["The cache is stale"], ["So far"])
    agent.steps["flaky"] = ["Fine"]
    window.click("Retry")
    window.wait(lambda: window.answers == ["Fine"])
    window.send("long")
    window.wait_for("Too long.")
    assert "Too long." in window.find("turn").text
    assert len(window.controls("Retry")) == 1  # the answer before it has one
