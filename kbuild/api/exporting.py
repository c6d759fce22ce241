"""Exports."""

from kbuild.api.database import Database


class Exporting(Database):
    pass
