"""The terminal: `inkset chat` and `inkset ask`."""
