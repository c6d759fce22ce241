"""Answers that take more than one look-up: any pair's score, the UDFs and explanations."""
