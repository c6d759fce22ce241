"""Evaluation against gold files."""

from kbuild.api.database import Database


class Evaluating(Database):
    pass
