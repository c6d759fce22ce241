"""The concepts for the formats that have them."""

from dataclasses import replace

from kbuild.export.base import Export
from kbuild.store.concepts import STORED, derive_scheme, read_scheme
from kbuild.thesaurus.scheme import Scheme


def scheme_of(export: Export, repair: bool = False, new_base: str | None = None) -> Scheme:
    """From the tables, unless the options ask for other relations or URIs than those were made with."""
    if replace(export.selection, new=False) == STORED and not repair and not new_base:
        scheme = read_scheme(export.con)
    else:
        scheme = derive_scheme(export.con, export.rulings, export.selection, repair, base=new_base)
    for pair, reason in scheme.omissions:
        export.leave_out(str(pair), reason)
    return scheme
