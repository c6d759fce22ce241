"""Learned combinations of measures, measure selection and relation typing."""
