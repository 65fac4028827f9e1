"""The SASRec-style transformer that predicts the next item."""
