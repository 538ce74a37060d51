"""Fuzzy clustering of rows: the transitive closure of a similarity matrix, and c-means."""
