"""The concepts as a hierarchy to place terms in, and the table `placement_model`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from kbuild.placement.placer import Placer, learn, ranker_digest, shipped_ranker
from kbuild.placement.taxonomy import Means, Taxonomy, Terms
from kbuild.runtime.arrays import Ints
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.strings import flags, positions
from kbuild.runtime.workers import Workers
from kbuild.store.connections import Connection
from kbuild.store.contexts import ENGLISH
from kbuild.store.evidence import read_neighbourhood, read_vectors

LABELS = f"""
SELECT DISTINCT
    concept, term, term = c.label AS is_preferred, if(is_preferred, c.definition, NULL) AS definition,
    coalesce(confidence = 1, false) AS is_settled, coalesce(t.source = 'decision', false) AS is_added
FROM label JOIN concept c USING (concept) LEFT JOIN term t USING (term)
WHERE {ENGLISH} ORDER BY concept, NOT is_preferred, term
"""
LINKS = (
    "SELECT concept_a, concept_b, verdict IS NOT NULL AS is_settled FROM concept_link WHERE type = 'broader'"
)
SETTLED = f"""
SELECT (SELECT count(*) FROM ({LINKS}) WHERE is_settled)
    + (SELECT count(*) FROM label WHERE kind <> 'preferred' AND confidence = 1 AND {ENGLISH})
"""


class StoredTaxonomy:
    """It holds for as long as the file does not change."""

    def __init__(self, con: Connection, means: Means) -> None:
        self._means = means
        rows = con.execute(LABELS).to_arrow_table().combine_chunks()
        is_preferred, self._settled_labels, is_added = (
            flags(rows[name].combine_chunks()) for name in ("is_preferred", "is_settled", "is_added")
        )
        self.ids = rows["concept"].filter(is_preferred).combine_chunks()
        if not len(self.ids):
            raise KbuildError("there are no concepts to place terms among; build with --terms first")
        texts, definitions = rows["term"].to_pylist(), rows["definition"].to_pylist()
        indexing = means.index(texts, definitions)
        self._vocabulary, self._vectors = read_vectors(con)
        labels = self.terms(texts, definitions, is_added)

        links = con.execute(LINKS).to_arrow_table()
        a, b = (positions(links[end].combine_chunks(), self.ids) for end in ("concept_a", "concept_b"))
        named = (a >= 0) & (b >= 0) & (a != b)
        self.settled_concepts = np.unique(a[named & flags(links["is_settled"].combine_chunks())])
        parents = sparse.csr_array(
            (np.ones(named.sum(), np.float32), (a[named], b[named])), (len(self.ids),) * 2
        )
        starts = np.append(np.flatnonzero(is_preferred), len(rows))
        self.taxonomy = Taxonomy(
            labels, starts, parents, means, indexing, lambda: read_neighbourhood(con, len(self._vocabulary))
        )

    def terms(
        self, texts: Sequence[str], definitions: Sequence[str | None], defined_since: np.ndarray
    ) -> Terms:
        """With the build's embeddings, but for terms that it lacks or that have been defined since."""
        places, own = positions(pa.array(texts, pa.string()), self._vocabulary), np.array(definitions, object)
        anew = np.flatnonzero((places < 0) | defined_since & own.astype(bool))
        if len(anew) == len(texts):
            return replace(self._means.terms(texts, definitions), places=places)
        bare = self._vectors["embedding"]
        vectors, described = (
            each[places].astype(np.float32) for each in (bare, self._vectors.get("embedding_defined", bare))
        )
        if len(anew):
            made = self._means.terms([texts[row] for row in anew.tolist()], own[anew].tolist())
            vectors[anew], described[anew] = made.vectors, made.described
        return Terms(np.array(texts, object), own, vectors, described, places)

    @cached_property
    def settled_labels(self) -> Ints:
        return self.taxonomy.other_labels[self._settled_labels[self.taxonomy.other_labels]]

    def learn(self, workers: Workers) -> Placer:
        return learn(shipped_ranker(), self.taxonomy, self.settled_concepts, self.settled_labels, workers)


def learn_placement(con: Connection, means: Means, workers: Workers) -> None:
    if settled := _settled(con):
        placer = StoredTaxonomy(con, means).learn(workers)
        con.execute(
            "INSERT INTO placement_model VALUES (?, ?, ?)", [placer.to_bytes(), ranker_digest(), settled]
        )


def stored_placer(con: Connection) -> Placer | None:
    """None if it began with another release's ranker, or if there is twice as much to learn from by now."""
    query = "SELECT data FROM placement_model WHERE shipped = ? AND 2 * links > ?"
    rows = con.execute(query, [ranker_digest(), _settled(con)]).fetchall()
    return Placer.from_bytes(rows[0][0]) if rows else None


def _settled(con: Connection) -> int:
    return con.execute(SETTLED).fetchall()[0][0]
