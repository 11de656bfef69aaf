"""Agents that come with Inkset: `Assistant`, its models and tools, and framework adapters."""
