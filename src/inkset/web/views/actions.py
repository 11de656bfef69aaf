"""Views of what is done: tool calls and plans."""

from inkset.conversation.messages import Part, ToolCall
from inkset.display.labels import call_status
from inkset.web.markup import JSON, Html, html, unfolded
from inkset.web.page import Place


def tool_call(part: Part, place: Place) -> Html:
    call = part.call or ToolCall("tool", "unknown")
    return html(
        '<div class="call" data-state="{state}"><details{open}><summary>'
        "<code>{name}</code>{status}</summary>{arguments}{result}</details>"
        "{progress}{approval}</div>",
        state=call.state,
        open=unfolded(call.state in ("preparing", "waiting", "running", "failed")),
        name=call.name,
        status=html('<small data-tone="{1}">{0}</small>', *call_status(call)),
        arguments=JSON,
        result=call.result and html('<pre class="result" tabindex="0">{}</pre>', call.result),
        progress=call.state == "running" and _progress(call),
        approval=call.state == "waiting" and _approval(part.id, call),
    )


def plan(part: Part, place: Place) -> Html:
    done = sum(step.state == "done" for step in part.steps)
    steps = (
        html('<li data-state="{0}" dir="auto">{1} <small>{0}</small></li>', step.state, step.title)
        for step in part.steps
    )
    return html(
        '<figure class="plan"><figcaption><b>Plan</b>{} of {} done</figcaption>'
        "<ol>{}</ol></figure>",
        *(done, len(part.steps), steps),
    )


def _progress(call: ToolCall) -> Html | None:
    bar = call.fraction is not None and html(
        '<progress aria-label="Progress" value="{}"></progress>', call.fraction
    )
    return (
        html('<p class="progress">{}{}</p>', bar, call.progress) if bar or call.progress else None
    )


def _approval(id: str, call: ToolCall) -> Html:
    return html(
        '<div class="approval"><p dir="auto">{1}</p>'
        '<button data-do="decline" value="{0}">Decline</button>'
        '<button data-do="approve" value="{0}" class="primary">Approve</button></div>',
        *(id, call.question or f"Run {call.name}?"),
    )
