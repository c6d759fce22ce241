"""The corpus's terms that a thesaurus lacks."""

import numpy as np
import pyarrow as pa

from kbuild.placement.gaps import gaps
from kbuild.query.placing import Placing
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.strings import positions
from kbuild.store.connections import Connection
from kbuild.store.record import read_record

# A label that the corpus has this often shows what kind of term the thesaurus takes in.
_ATTESTED = 3


def missing_terms(con: Connection, placing: Placing, most: int, actions: list[int], top: int) -> pa.Table:
    """The most important first, with their places."""
    found, taxonomy = _corpus_terms(con), placing.taxonomy
    used = con.execute("SELECT term FROM term WHERE frequency >= ?", [_ATTESTED]).to_arrow_table()["term"]
    attested = np.flatnonzero(
        positions(pa.array(taxonomy.labels.texts, pa.string()), used.combine_chunks()) >= 0
    )
    extracted = (
        placing.stored.terms(found, [None] * len(found), np.zeros(len(found), bool)) if found else None
    )
    lacking = extracted.texts[gaps(taxonomy, extracted, attested)].tolist() if extracted else []
    if not lacking:
        raise KbuildError("the thesaurus has every term that was found in the corpus")
    return placing.place(dict.fromkeys(lacking[:most]), actions, top)


def _corpus_terms(con: Connection) -> list[str]:
    """Those that the build found, or else those that it would have."""
    if rows := con.execute("SELECT term FROM term WHERE source = 'corpus' ORDER BY rowid").fetchall():
        return [term for (term,) in rows]
    if not read_record(con).get("options", {}).get("corpus"):
        raise KbuildError("--extract finds terms in a corpus; run `kbuild build` with --corpus and --extract")
    from kbuild.build.on_demand import stored_resources
    from kbuild.build.vocabulary import extracted_terms

    return extracted_terms(stored_resources(con))
