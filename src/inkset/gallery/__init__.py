"""Scripted scenarios of every kind of part. They use nothing that an app of your own can't."""

from inkset.gallery.page import PAGE
from inkset.gallery.scenarios import SCENARIOS, script_for, scripted

__all__ = ["PAGE", "SCENARIOS", "script_for", "scripted"]
