"""The web page. The server runs the display, and the browser applies the patches that it sends."""

from inkset.web.markup import CODE, JSON, MARKDOWN, Html, html
from inkset.web.page import Audience, Page, Place, Starter

__all__ = ["CODE", "JSON", "MARKDOWN", "Audience", "Html", "Page", "Place", "Starter", "html"]
