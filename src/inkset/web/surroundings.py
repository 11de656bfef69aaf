"""What stands around the transcript. Each function draws a piece of `static/page.html`."""

from inkset.client.conversation_list import ConversationList
from inkset.client.view_model import ChatViewModel
from inkset.conversation.turns import Summary, Turn
from inkset.display import labels, markdown
from inkset.web.markup import NOTHING, Html, html, icon_button
from inkset.web.page import Page, Starter

_LONGEST_ANNOUNCEMENT = 600


def state(chat: ChatViewModel, page: Page) -> dict[str, object]:
    """The window's title, the status, and the status to show if the socket is lost."""
    return {
        "title": f"{chat.title} · {page.title}" if chat.title else page.title,
        "status": labels.brief(chat.status),
        "offline": labels.UNCONFIRMED if chat.under_way else labels.RECONNECTING,
    }


def announcement(turn: Turn) -> str:
    """What a screen reader says when an answer ends or waits."""
    start = markdown.parse(turn.answer.text[:_LONGEST_ANNOUNCEMENT])
    return f"{labels.turn_status(turn).text}. {markdown.plain_text(start)}"


def heading(chat: ChatViewModel) -> Html:
    title = html('<h1 dir="auto">{}</h1>', chat.title)
    if not chat.turns:
        return title
    return html(
        '{title}<button class="icon" id="more" popovertarget="menu" aria-label="Conversation menu"'
        '></button><div id="menu" popover><button data-do="rename">Rename</button>'
        '<a href="{export}?through={last}">Export as Markdown</a>'
        '<a href="{export}?format=json">Export as JSON</a>'
        '<button data-do="delete">Delete</button></div>',
        title=title,
        export=f"api/conversations/{chat.conversation_id}/export",
        last=chat.turns[-1].id,
    )


def opening(chat: ChatViewModel, page: Page) -> Html:
    """Above the turns: a greeting if there are none, or the way to older ones."""
    if chat.has_older:
        return Html('<button id="older" data-do="older">Earlier turns</button>')
    if chat.turns or chat.session.link != "live":
        return NOTHING
    starters = (
        html(
            '<button data-do="say" value="{0}" dir="auto"><b>{0}</b><small>{1}</small></button>', *s
        )
        for s in (Starter(each) if isinstance(each, str) else each for each in page.starters)
    )
    return html(
        '<div class="welcome"><h2 dir="auto">{}</h2><p dir="auto">{}</p>'
        '<div class="starters">{}</div></div>',
        *(page.greeting, page.introduction, starters),
    )


def meter(chat: ChatViewModel) -> Html:
    if chat.meter is None:
        return NOTHING
    return html(
        '<meter aria-label="Context window" value="{:.3f}"></meter>{}',
        *(chat.meter.fraction, chat.meter.text),
    )


def stop(chat: ChatViewModel) -> Html:
    return icon_button("stop", "Stop") if chat.stop.can_run else NOTHING


def badges(shown: list[str]) -> Html:
    return html("{}", [html('<span class="badge">{}</span>', badge) for badge in shown])


def conversations(listing: ConversationList, current: str) -> Html:
    if not listing.items:
        return html("<p>{}</p>", listing.problem or labels.no_conversations(listing.query))
    return html(
        "{}{}",
        [_link(summary, summary.id == current) for summary in listing.items],
        listing.more and Html('<button data-do="more">Show more</button>'),
    )


def _link(summary: Summary, current: bool) -> Html:
    return html(
        '<a id="c{id}" href="c/{id}{turn}" dir="auto"{current}><span>{title}</span>{excerpt}</a>',
        id=summary.id,
        turn=summary.turn and f"?turn={summary.turn}",
        current=current and Html(' aria-current="page"'),
        title=summary.title or "Untitled",
        excerpt=summary.excerpt and html("<small>{}</small>", summary.excerpt),
    )


def user(name: str, *, by_token: bool) -> Html:
    sign_out = by_token and Html('<button data-do="sign-out">Sign out</button>')
    return html("<span>{}</span>{}", name, sign_out) if name else NOTHING
