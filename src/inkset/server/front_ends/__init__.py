"""The wire formats of other people's front ends, AG-UI and the AI SDK, and what they share."""
