"""The trained models as functions of a list of numbers, which `kb_combine` applies."""

from collections.abc import Callable

import numpy as np

from kbuild.model.hybrid import scores_of
from kbuild.model.logit import predict
from kbuild.runtime.arrays import Floats
from kbuild.runtime.errors import KbuildError
from kbuild.store.connections import Connection
from kbuild.store.learned_model import stored_model
from kbuild.store.logit import stored_logit


def logit_combination(con: Connection, _: str) -> Callable[[Floats], Floats]:
    logit = stored_logit(con)

    def combine(scores: Floats) -> Floats:
        if scores.shape[1] != len(logit.measures):
            raise KbuildError(f"logit takes {len(logit.measures)} scores: {', '.join(logit.measures)}")
        return predict(logit.weights, np.nan_to_num(scores))

    return combine


def svm_combination(con: Connection, model: str) -> Callable[[Floats], Floats]:
    """From rows of features, in the order of `svm_feature.position`, to scores."""
    from kbuild.measures.svm import probability

    svms = con.execute("FROM svm WHERE measure = ?", [model]).to_arrow_table().to_pylist()
    if not svms:
        raise KbuildError(f"{model} is not in this knowledge base; build with --measures {model}")
    query = "SELECT weight FROM svm_feature WHERE measure = ? ORDER BY position"
    weights = con.execute(query, [model]).fetchnumpy()["weight"]

    def combine(features: Floats) -> Floats:
        if features.shape[1] != len(weights):
            raise KbuildError(
                f"{model} takes {len(weights):,} features, not {features.shape[1]:,}; see svm_feature"
            )
        return probability(np.nan_to_num(features), np.asarray(weights), svms[0])

    return combine


def learned_combination(con: Connection, _: str) -> Callable[[Floats], Floats]:
    """The hybrid itself, from rows of its inputs."""
    model = stored_model(con)

    def combine(inputs: Floats) -> Floats:
        if inputs.shape[1] != len(model.inputs):
            raise KbuildError(
                f"the learned model takes its {len(model.inputs)} inputs, not {inputs.shape[1]} scores; "
                "write kb_combine('learned', kb_inputs(term_a, term_b))"
            )
        features = dict(zip(model.inputs, np.nan_to_num(inputs).astype(np.float32).T, strict=True))
        return scores_of(features, model.outputs(features))

    return combine


# By the `kind` in the table `model`.
LOADERS = {"logit": logit_combination, "svm": svm_combination, "learned": learned_combination}
