"""Explanations, decisions and the report."""

from kbuild.api.database import Database


class Reviewing(Database):
    pass
