"""What a conversation is: events, the messages that they build, and the agents that yield them."""
