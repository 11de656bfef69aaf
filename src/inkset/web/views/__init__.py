"""The built-in views. An app's own are functions of the same shape, in `Page(views=…)`."""

from inkset.web.page import View
from inkset.web.views import actions, components, documents, words

VIEWS: dict[str, View] = {
    "text": words.text,
    "reasoning": words.reasoning,
    "citation": words.citation,
    "notice": words.notice,
    "code": documents.code,
    "data": documents.data,
    "artifact": documents.artifact,
    "image": documents.image,
    "file": documents.file,
    "tool_call": actions.tool_call,
    "plan": actions.plan,
    "component": components.component,
}
