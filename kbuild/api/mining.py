"""Document search and term clusters."""

from kbuild.api.database import Database


class Mining(Database):
    pass
