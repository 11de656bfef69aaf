from tests.web.fixtures import browser, chat, visit

__all__ = ["browser", "chat", "visit"]
