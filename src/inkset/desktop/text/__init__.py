"""Selectable text that grows at a flat cost.

`QTextDocument` lays out a whole paragraph or table again at each edit. Here a `Sheet` is a stack
of bands, a band holds flows, and a flow is laid out a few lines at a time.
"""
