"""The local judge's model, its training, and its blend with an LLM."""
