"""The two projections that turn a term's embedding towards its parent's, and towards its children's."""

import io
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from kbuild.runtime.arrays import Floats

SHIPPED = files("kbuild.measures") / "parents.npz"


class Projection(NamedTuple):
    """A hidden layer whose output is added to an embedding. Its first output is a bias."""

    hidden: Floats
    thresholds: Floats
    output: Floats

    def __call__(self, vectors: Floats, kept: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """Unit vectors, and a bias for each. `kept` is for dropout."""
        units = (4 * vectors) @ self.hidden + self.thresholds
        outputs = (units * ((units > 0) * kept).astype(np.float32)) @ self.output / 4
        turned = vectors + outputs[:, 1:]
        return turned / ((turned * turned).sum(axis=1, keepdims=True) + 1e-12) ** 0.5, outputs[:, 0]


class Projections(NamedTuple):
    child: Projection
    parent: Projection
    # The key of the embedding model that they were trained on.
    encoder: str

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {
            f"{role}.{name}": part.astype(np.float16)
            for role in ("child", "parent")
            for name, part in getattr(self, role)._asdict().items()
        }
        np.savez_compressed(buffer := io.BytesIO(), encoder=self.encoder, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Projections":
        arrays = np.load(io.BytesIO(data))
        child, parent = (
            Projection(*(arrays[f"{role}.{name}"].astype(np.float32) for name in Projection._fields))
            for role in ("child", "parent")
        )
        return cls(child, parent, str(arrays["encoder"]))
