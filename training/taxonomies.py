"""The training vocabularies as hierarchies to place terms in."""

from dataclasses import replace

import numpy as np

from kbuild.build.placement_means import means_of
from kbuild.measures.embeddings import EmbeddingDefined, embed_terms
from kbuild.measures.projections import Projections
from kbuild.measures.resources import Resources
from kbuild.model.graph import Neighbourhood
from kbuild.placement.taxonomy import Taxonomy, Terms
from kbuild.runtime.arrays import locate, offsets
from kbuild.runtime.options import BuildOptions
from training.builds import projections_file
from training.data import Vocabulary


def taxonomy_of(
    vocabulary: Vocabulary, fold: int | None, defined: bool, around: Neighbourhood | None = None
) -> Taxonomy:
    """As a build would give it, but with projections that have not seen this fold."""
    resources = Resources(BuildOptions(jobs=1))
    concepts, labels = zip(*vocabulary.labels.items(), strict=True)
    names = [each[0] for each in labels]
    definitions = [vocabulary.definitions.get(concept) if defined else None for concept in concepts]
    resources.vocabulary = names
    resources.definitions = {name: text for name, text in zip(names, definitions, strict=True) if text}
    distinct = list(dict.fromkeys(names))
    texts, starts = [label for each in labels for label in each], offsets(np.array(list(map(len, labels))))
    vectors = embed_terms(resources, texts)
    described, own = vectors.copy(), np.full(len(texts), None)
    described[starts[:-1]] = EmbeddingDefined().fit(resources, distinct).vectors[locate(distinct, names)]
    own[starts[:-1]] = definitions
    places = locate(vocabulary.terms, texts) if around else np.full(len(texts), -1)
    means = means_of(resources, resources.encoder.key, lambda: resources.encoder)
    means = replace(means, projections=Projections.from_bytes(projections_file(fold).read_bytes()))
    return Taxonomy(
        Terms(np.array(texts, object), own, vectors, described, places),
        starts,
        vocabulary.parents.astype(np.float32),
        means,
        means.index(texts, own.tolist()),
        lambda: around,
    )
