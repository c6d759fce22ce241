"""Imported scores and their combination."""

from kbuild.api.database import Database


class Combining(Database):
    pass
