"""A learned model as the bytes of a NumPy .npz file, with nothing pickled."""

import io
from dataclasses import fields
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from kbuild.model.evidence import FEATURES_VERSION
from kbuild.model.hybrid import Model
from kbuild.model.network import Network
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.files import replacing

SHIPPED = files("kbuild.model") / "shipped.npz"


class OtherVersion(KbuildError):
    """The model reads other features than this release gives."""


def shipped_digest() -> str:
    return xxhash.xxh3_128_hexdigest(SHIPPED.read_bytes())


@cache
def shipped() -> Model:
    return from_bytes(SHIPPED.read_bytes(), "the shipped model")


def to_bytes(model: Model) -> bytes:
    arrays: dict[str, Any] = {"version": FEATURES_VERSION}
    for name, value in ((part.name, getattr(model, part.name)) for part in fields(model)):
        if isinstance(value, Network):
            arrays |= {f"{name}.{key}": array for key, array in value.to_arrays().items()}
        elif value is not None:
            arrays[name] = value
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def save_model(model: Model, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(to_bytes(model))


def from_bytes(data: bytes, source: str) -> Model:
    try:
        parts: dict[str, Any] = {}
        for key, array in np.load(io.BytesIO(data)).items():
            name, _, inner = key.partition(".")
            parts[name] = parts.get(name, {}) | {inner: array} if inner else array
        # Release 0.1.0 saved its models with no version.
        if parts.pop("version", 1) != FEATURES_VERSION:
            sets = ", ".join(name for name in parts.get("trained_on", ()) if "/" not in name)
            raise OtherVersion(
                f"{source} is of another release, which gave it other features; "
                f"run `kbuild train` again{f' on {sets}' if sets else ''}"
            )
        parts |= {name: Network.from_arrays(part) for name, part in parts.items() if isinstance(part, dict)}
        return Model(**parts)
    except OtherVersion:
        raise
    except Exception as error:  # Foreign bytes can fail in zipfile, zlib or NumPy, or lack a part.
        raise KbuildError(
            f"{source} is not a model of kbuild's; save one with `kbuild train --save`"
        ) from error
