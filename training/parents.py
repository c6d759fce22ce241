"""Trains the projections of the measure `embedding_parent`, with each fold left out and with none."""

from collections.abc import Sequence
from typing import NamedTuple

import autograd.numpy as anp
import numpy as np

from kbuild.measures.embeddings import embed_terms
from kbuild.measures.kernels import DenseCosine
from kbuild.measures.projections import Projection, Projections
from kbuild.model.optimiser import Weights, minimise
from kbuild.runtime.arrays import Floats, Ints
from kbuild.sources.wordnet import WordNet
from training.data import FOLDS, GOLD, Vocabulary, fold_of, plain_resources, vocabulary

HIDDEN, STEPS, RATE, DROPOUT, SHARPNESS = 256, 450, 8e-4, 0.25, 20
LINKS_A_BATCH, LOOK_ALIKES = 128, 12
WORDNET_SHARE = 0.35
# The lexicographers' files of animals and plants, which are mostly Latin names.
_CROWDED_TOPICS = (5, 20)


class Hierarchy(NamedTuple):
    vectors: Floats
    children: Ints
    parents: Ints
    # By term: those that are nearest, and so are its true parent's hardest rivals.
    look_alikes: Ints

    @classmethod
    def of(cls, vectors: Floats, children: Ints, parents: Ints) -> "Hierarchy":
        cosine, rows = (
            DenseCosine(np.hstack([vectors, np.ones((len(vectors), 1))])),
            np.arange(len(vectors), dtype=np.int32),
        )
        nearest = [
            cosine.nearest(block, LOOK_ALIKES)[1] for block in np.array_split(rows, len(rows) // 1000 + 1)
        ]
        return cls(vectors, children, parents, np.concatenate(nearest).reshape(len(rows), -1))


def hierarchy_of(source: Vocabulary) -> Hierarchy:
    source = source.preferred()
    a, b, types = source.located_links(source.terms)
    return Hierarchy.of(
        embed_terms(plain_resources(), source.terms), a[types == "hypernym"], b[types == "hypernym"]
    )


def wordnet_hierarchy(wordnet: WordNet) -> Hierarchy:
    """Nouns in their first sense, under hypernyms whose names are clear enough."""
    first = np.unique(wordnet.word_synsets, return_index=True)[1]
    sense = wordnet.words["number"].to_numpy()[first]
    child, parent = wordnet.graph("hypernym").nonzero()
    kept = (wordnet.synset_pos[child] == 0) & (sense[child] == 1)
    kept &= np.where(
        np.isin(wordnet.synset_topics[child], _CROWDED_TOPICS), child % 5 == 0, sense[parent] <= 2
    )
    synsets, places = np.unique([child[kept], parent[kept]], return_inverse=True)
    names = wordnet.words["written"].take(first[synsets]).to_pylist()
    return Hierarchy.of(embed_terms(plain_resources(), names), *places.reshape(2, -1))


def train_projections(
    hierarchies: Sequence[Hierarchy], shares: Floats, steps: int = STEPS
) -> tuple[Projection, Projection]:
    """A child's vector should be nearer to its parent's than to other parents and to its look-alikes."""
    random, width = np.random.default_rng(0), hierarchies[0].vectors.shape[1]

    def kept(count: int) -> Floats:
        return (random.random((count, HIDDEN), np.float32) >= DROPOUT) / np.float32(1 - DROPOUT)

    def loss(weights: Weights) -> Floats:
        total = 0
        for chosen in random.choice(len(hierarchies), 3, p=shares / shares.sum()):
            vectors, children, parents, look_alikes = hierarchies[chosen]
            links = random.integers(len(children), size=LINKS_A_BATCH)
            rivals = look_alikes[children[links, None], random.integers(LOOK_ALIKES, size=(len(links), 2))]
            candidates, places = np.unique(np.append(parents[links], rivals), return_inverse=True)
            below, _ = Projection(*(weights[at] for at in range(3)))(
                vectors[children[links]], kept(len(links))
            )
            above, breadth = Projection(*(weights[at] for at in range(3, 6)))(
                vectors[candidates], kept(len(candidates))
            )
            logits = SHARPNESS * (
                below @ above.T + breadth - 0.5 - np.float32(3) * (children[links, None] == candidates)
            )
            true = logits[np.arange(len(links)), places[: len(links)]]
            total += anp.mean(anp.log(anp.sum(anp.exp(logits), axis=1)) - true)
        return total

    start = [
        part
        for _ in ("child", "parent")
        for part in (random.normal(0, 0.05, (width, HIDDEN)), np.zeros(HIDDEN), np.zeros((HIDDEN, width + 1)))
    ]
    weights = [part.astype(np.float16).astype(np.float32) for part in minimise(loss, start, steps, RATE)]
    return Projection(*weights[:3]), Projection(*weights[3:])


def sources() -> dict[str, Hierarchy]:
    names = [path.name.split(".")[0] for path in sorted((GOLD / "vocabularies" / "train").iterdir())]
    return {name: hierarchy_of(vocabulary(name)) for name in names} | {
        "wordnet": wordnet_hierarchy(plain_resources().wordnet)
    }


def train_without(fold: int, hierarchies: dict[str, Hierarchy]) -> Projections:
    """The fold after the last leaves out nothing."""
    assert fold <= len(FOLDS)
    used = [hierarchy for name, hierarchy in hierarchies.items() if fold_of(name) != fold]
    shares = np.sqrt([len(hierarchy.children) for hierarchy in used[:-1]])
    shares = np.append(shares / shares.sum() * (1 - WORDNET_SHARE), WORDNET_SHARE)
    return Projections(*train_projections(used, shares), plain_resources().encoder.key)
