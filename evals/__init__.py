"""Baselines, benchmarks, significance tests, prompt regression and reports."""
