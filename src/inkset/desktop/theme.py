"""The light and dark colours, and the application's style in either."""

from importlib.resources import files
from string import Template
from typing import NamedTuple

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

APPEARANCES = ("system", "light", "dark")


class Colors(NamedTuple):
    page: str
    side: str
    card: str
    raised: str
    line: str
    text: str
    muted: str
    accent: str
    button: str
    selection: str
    good: str
    warning: str
    bad: str
    alarm: str
    caution: str
    keyword: str
    string: str
    number: str
    comment: str
    function: str
    type: str


LIGHT = Colors(
    page="#fdfdfc",
    side="#f4f4f2",
    card="#f6f6f4",
    raised="#e9e9e6",
    line="#dfdfdb",
    text="#1e2025",
    muted="#656872",
    accent="#3f4fcf",
    button="#3f4fcf",
    selection="#c9d2fb",
    good="#1d7a46",
    warning="#8a5700",
    bad="#bb2d28",
    alarm="#fcefed",
    caution="#fcf4e2",
    keyword="#a0309a",
    string="#1d7340",
    number="#ab5200",
    comment="#6f727b",
    function="#2b59c3",
    type="#0b7285",
)
DARK = Colors(
    page="#1a1b1f",
    side="#141518",
    card="#212227",
    raised="#2c2e35",
    line="#34363e",
    text="#e5e6ea",
    muted="#9a9da8",
    accent="#9aa7ff",
    button="#5563e0",
    selection="#39437f",
    good="#62c790",
    warning="#e5b45a",
    bad="#f58a83",
    alarm="#332122",
    caution="#2f2a1e",
    keyword="#dc9be0",
    string="#8fd19e",
    number="#f0b072",
    comment="#8b8e99",
    function="#8db4ff",
    type="#6fd0dc",
)
_Role = QPalette.ColorRole
_ROLES = {
    "page": (_Role.Window, _Role.Base),
    "card": (_Role.AlternateBase, _Role.Button, _Role.ToolTipBase),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.HighlightedText),
    "muted": (_Role.PlaceholderText,),
    "selection": (_Role.Highlight,),
    "accent": (_Role.Link, _Role.Accent),
}


def colors() -> Colors:
    """Those in use."""
    return DARK if QApplication.palette().window().color() == QColor(DARK.page) else LIGHT


def color(name: str) -> QColor:
    return QColor(getattr(colors(), name))


class Theme:
    """Follows the system's light or dark, unless the user has chosen one."""

    def __init__(self, application: QApplication, settings: QSettings) -> None:
        self._application, self._settings = application, settings
        saved = settings.value("appearance")
        self.appearance = saved if saved in APPEARANCES else "system"
        self._system = application.styleHints().colorScheme()
        application.styleHints().colorSchemeChanged.connect(self._on_system_changed)
        self._apply()

    def choose(self, appearance: str) -> None:
        self.appearance = appearance
        self._settings.setValue("appearance", appearance)
        self._apply()

    def _on_system_changed(self, scheme: Qt.ColorScheme) -> None:
        self._system = scheme
        self._apply()

    def _apply(self) -> None:
        system_is_dark = self._system == Qt.ColorScheme.Dark
        dark = system_is_dark if self.appearance == "system" else self.appearance == "dark"
        apply_colors(self._application, DARK if dark else LIGHT)


def apply_colors(application: QApplication, chosen: Colors) -> None:
    palette = QPalette(QColor(chosen.card), QColor(chosen.page))
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(role, QColor(getattr(chosen, name)))
    application.setPalette(palette)
    style = Template(files(__package__).joinpath("style.qss").read_text("utf-8"))
    size = application.font().pointSizeF()
    application.setStyleSheet(
        style.substitute(
            chosen._asdict(), small=f"{size - 1}pt", body=f"{size + 1}pt", large=f"{size + 8}pt"
        )
    )
