"""How characters look: the face of a whole flow, and the look of a span in it."""

from functools import cache
from typing import NamedTuple

from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QFontMetricsF,
    QGuiApplication,
    QTextCharFormat,
)

from inkset.desktop.theme import Colors
from inkset.display.markdown import Style


class Face(NamedTuple):
    scale: float = 1.1  # of the application's font
    leading: float = 1.6
    bold: bool = False
    fixed: bool = False


BODY = Face()
SMALL = Face(1.0, 1.55)
CAPTION = Face(0.9)
CODE = Face(0.97, 1.55, fixed=True)
ID = Face(0.85, fixed=True)


class Look(NamedTuple):
    style: Style = Style.PLAIN
    ink: str = ""  # the name of a theme colour; by default, the flow's
    formula: bool = False


PLAIN = Look()


@cache
def font_of(face: Face) -> QFont:
    usual = QGuiApplication.font()
    font = _fixed_font() if face.fixed else usual
    font.setPointSizeF(usual.pointSizeF() * face.scale)
    if face.bold:
        font.setWeight(QFont.Weight.DemiBold)
    return font


@cache
def metrics_of(face: Face) -> QFontMetricsF:
    return QFontMetricsF(font_of(face))


@cache
def line_height(face: Face) -> int:
    return round(font_of(face).pointSizeF() * face.leading * _pixels_per_point())


@cache
def baseline(face: Face) -> int:
    metrics = metrics_of(face)
    return round((line_height(face) - metrics.height()) / 2 + metrics.ascent())


@cache
def character_format(look: Look, face: Face, colors: Colors) -> QTextCharFormat:
    format = QTextCharFormat()
    if Style.CODE in look.style:
        fixed = font_of(Face(face.scale * 0.9, fixed=True))
        format.setFontFamilies([fixed.family()])
        format.setFontPointSize(fixed.pointSizeF())
    if look.formula:
        format.setFontFamilies(["Cambria Math", "STIX Two Text", "serif"])
    if Style.BOLD in look.style:
        format.setFontWeight(QFont.Weight.DemiBold)
    format.setFontItalic(Style.ITALIC in look.style)
    format.setFontStrikeOut(Style.STRIKE in look.style)
    if look.ink:
        format.setForeground(QColor(getattr(colors, look.ink)))
    return format


def _pixels_per_point() -> float:
    return QGuiApplication.primaryScreen().logicalDotsPerInchY() / 72


def _fixed_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    if QFontDatabase.hasFamily("Consolas"):  # Windows would offer Courier New
        font.setFamily("Consolas")
    return font
