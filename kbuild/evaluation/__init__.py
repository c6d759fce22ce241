"""Evaluation protocols, cross-validation and plots."""
