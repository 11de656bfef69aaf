"""The tuned path to any server that speaks OpenAI's chat completions."""
