"""An open knowledge base file."""


class Database:
    pass
