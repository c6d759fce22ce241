"""Similarity measures, one module a family. `registry` lists them."""
