"""`query`, `avoid` and edited intents or keywords: what is stated, and which items match it."""
