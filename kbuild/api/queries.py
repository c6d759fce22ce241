"""Looking terms and pairs up."""

from kbuild.api.database import Database


class Queries(Database):
    pass
