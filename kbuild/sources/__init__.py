"""Readers of users' files and public resources, one a format."""
