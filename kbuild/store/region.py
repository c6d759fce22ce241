"""The part of the thesaurus that a decision can change, so that a review need not remake the rest.

A concept depends on its terms' synonyms, and a link on the ancestors of its two concepts. So a change reaches
synonyms and descendants, and working those out anew takes their neighbours and all their ancestors.
The links of a draft hierarchy are no part of it, as they are always chosen together.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbuild.model.relation_types import CONFIDENT
from kbuild.runtime.arrays import Bools, Ints
from kbuild.runtime.strings import flags, positions
from kbuild.store.connections import Connection
from kbuild.store.contexts import ENGLISH
from kbuild.store.loading import given

# Terms and concepts' ids are nodes alike. The type says what b is to a.
EDGES = f"""
SELECT a, b, coalesce(type, 'related') AS type FROM (
    SELECT term_a AS a, term_b AS b, type FROM relation
    WHERE type = 'synonym' AND confidence >= {CONFIDENT}::FLOAT AND NOT EXISTS (FROM thesaurus_label)
    UNION ALL SELECT concept_a, concept_b, type FROM thesaurus_link
    UNION ALL SELECT
        unnest([term_a, term_a, term_b]), unnest([term_b, concept_a, concept_b]),
        unnest([type, 'synonym', 'synonym'])
    FROM decision WHERE source <> 'thesaurus'
    UNION ALL SELECT term, concept, 'synonym' FROM label WHERE {ENGLISH}
    UNION ALL SELECT term, concept, 'synonym' FROM thesaurus_label
    UNION ALL SELECT term, identifier, 'synonym' FROM concept_uri
)
WHERE b IS NOT NULL
"""

NEEDED, CHANGED = "(SELECT node FROM region)", "(SELECT node FROM region WHERE is_changed)"


class Region(NamedTuple):
    """The nodes of the temporary table `region`."""

    needed: set[str]
    changed: set[str]


def find_region(con: Connection, names: Iterable[str], descends: bool) -> Region:
    """`descends` is false if no synonym or broader link of these terms and concepts has changed."""
    edges, seeds = con.execute(EDGES).to_arrow_table(), pa.array(names, pa.string())
    encoded = pa.concat_arrays([*edges["a"].chunks, *edges["b"].chunks, seeds]).dictionary_encode()
    nodes, start = encoded.dictionary, encoded.indices.to_numpy()[: 2 * len(edges)]
    end = np.roll(start, len(edges))
    same, up, down = (flags(pc.equal(edges["type"], kind)) for kind in ("synonym", "hypernym", "hyponym"))
    same, up, down = np.tile(same, 2), np.append(up, down), np.append(down, up)

    changed = _reached(positions(nodes, seeds) >= 0, start, end, same | (down & descends))
    needed = changed.copy()
    needed[end[changed[start]]] = True
    needed = _reached(needed, start, end, same | up)
    with given(con, pa.table({"node": nodes, "is_changed": changed}).filter(needed)):
        con.execute("CREATE OR REPLACE TEMP TABLE region AS FROM given")
    return Region(*(set(nodes.filter(chosen).to_pylist()) for chosen in (needed, changed)))


def _reached(reached: Bools, start: Ints, end: Ints, usable: Bools) -> Bools:
    start, end = start[usable], end[usable]
    while len(new := end[reached[start] & ~reached[end]]):
        reached[new] = True
    return reached
