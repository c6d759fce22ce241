"""The corpus index: text as integer arrays, and counts over them."""
