"""Adapters that run another framework's agent as an Inkset agent, one module for each."""
