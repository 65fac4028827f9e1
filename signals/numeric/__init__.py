"""Array types, sparse rows and vector search."""
