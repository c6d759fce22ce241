"""Where a term belongs in a hierarchy. It knows nothing of the database."""
