"""The local judge and its rationales."""
