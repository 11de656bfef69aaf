"""A turn's life: accepting it, running its agent, storing its events and feeding its readers."""
