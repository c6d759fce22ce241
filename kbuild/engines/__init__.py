"""Hit counts and snippets, from the local index or a search server."""
