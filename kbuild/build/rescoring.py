"""The learned hybrid applied anew to the evidence in the file."""

from kbuild.model.hybrid import setting_of
from kbuild.runtime.workers import Workers
from kbuild.store.connections import Connection
from kbuild.store.evidence import read_all
from kbuild.store.learned_model import stored_model, write_predictions


def rescore(con: Connection) -> None:
    """Score and type the pairs in scope with the stored model."""
    model = stored_model(con)
    evidence, around = read_all(con, model.labeller is not None)
    setting = setting_of(model, evidence.terms, around)
    write_predictions(con, evidence, model.judge(evidence, setting, Workers()))
