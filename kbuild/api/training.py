"""Training and measure selection."""

from kbuild.api.database import Database


class Training(Database):
    pass
