"""How a pair stands to the links of a thesaurus that the model was trained on."""

import numpy as np
from scipy import sparse

from kbuild.model.graph import Neighbourhood, both_sides, overlap
from kbuild.runtime.arrays import Floats, Ints


class Links:
    """A thesaurus's links, given in one direction, as matrices."""

    def __init__(self, size: int, a: Ints, b: Ints, types: np.ndarray) -> None:
        def of_type(*names: str) -> sparse.csr_array:
            chosen = np.isin(types, names)
            return sparse.csr_array((np.ones(chosen.sum(), np.float32), (a[chosen], b[chosen])), (size, size))

        self.broader = (of_type("hypernym") + of_type("hyponym").T).tocsr()
        self.narrower = self.broader.T.tocsr()
        self.synonym = (of_type("synonym") + of_type("synonym").T).tocsr()
        others = of_type(*set(types.tolist()) - {"hypernym", "hyponym", "synonym"})
        self.related = (others + others.T).tocsr()
        self.any = self.broader + self.narrower + self.synonym + self.related
        # A link to a term with many links says less.
        weights = sparse.diags_array(1 / np.sqrt(np.maximum(self.any.sum(axis=1), 1)))
        self.spread = (self.any @ weights).tocsr().astype(np.float32)
        self.two_steps = self.spread @ self.spread
        kinds = ("broader", "narrower", "synonym", "related", "any")
        self.counts = {kind: np.log1p(getattr(self, kind).sum(axis=1)) for kind in kinds}

    def features(self, around: Neighbourhood, a: Ints, b: Ints) -> dict[str, Floats]:
        """They leave the pair's own link aside."""
        near = around.outgoing["near"]
        shared = {
            "shared": (self.any, self.any),
            "shared_rare": (self.any, self.spread),
            "siblings": (self.broader, self.broader),
            "one_concept": (self.synonym, self.synonym),
            "shared_related": (self.related, self.related),
        }
        paths = {
            "neighbours_linked": (near, self.any),
            "neighbours_under": (near, self.narrower),
            "neighbours_alias": (near, self.synonym),
            "links_near": (self.any, around.incoming["near"]),
            "grandparent": (self.broader, self.narrower),
            "alias_linked": (self.synonym, self.any),
            "three_steps": (self.two_steps, self.spread),
            "like_links": (near @ self.spread, self.spread),
        }
        features = {name: overlap(*sides, a, b) for name, sides in shared.items()}
        for name, sides in paths.items():
            features |= both_sides(name, *sides, a, b)
        for name, counts in self.counts.items():
            features |= {f"{name}_count_ab": counts[a], f"{name}_count_ba": counts[b]}
        return {f"links.{name}": values for name, values in features.items()}
