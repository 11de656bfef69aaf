"""The ASGI app, its guards, and one module for each wire format."""
