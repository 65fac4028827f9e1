"""The paper's equations, one file for each part of its §2."""
