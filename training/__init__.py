"""Trains the models that the package ships. `make model` runs it."""
