"""Model names."""

import re

# Only a leading provider: `ollama/llama3:8b` and `anthropic.claude-v2:1` have colons of their own, and `ft:` starts
# the name of a fine-tuned OpenAI model.
_PROVIDER_AND_COLON = re.compile(r"^(?!ft:)([a-z][a-z0-9_]*):(?!//)", re.IGNORECASE)


def model_name(text: str) -> str:
    """The name as litellm spells it: `openai:x` is `openai/x`."""
    provider, slash, rest = _PROVIDER_AND_COLON.sub(r"\1/", text.strip()).partition("/")
    return f"{provider.lower()}/{rest}" if slash else provider
