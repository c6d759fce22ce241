"""Sentence-embedding models in ONNX form, from the Hugging Face hub or a folder."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from kbuild.runtime.arrays import Floats, Ints
from kbuild.runtime.cache import Cache, digest, file_digest, read_entry
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.progress import Progress
from kbuild.runtime.workers import Workers
from kbuild.sources.encoder_files import (
    DEFAULT_MODEL,
    NETWORK,
    PINNED,
    TOKENIZER,
    downloaded,
    hub_folder,
    weight_files,
)
from kbuild.sources.encoder_settings import Settings, read_settings

TERM_TOKENS = 32
DESCRIPTION_TOKENS = 48

_NETWORK_FILES = (NETWORK, "model.onnx")
# A network with this output has all of the model's modules built in.
_SENTENCE_OUTPUT = "sentence_embedding"
_INPUTS: dict[str, Callable[[Ints], Ints]] = {
    "input_ids": lambda tokens: tokens,
    "attention_mask": np.ones_like,
    "token_type_ids": np.zeros_like,
    "position_ids": lambda tokens: np.indices(tokens.shape, np.int64)[1],
}
_BATCH_TOKENS = 1024
# Vectors are saved this many at a time, so that a stopped build loses little.
_SAVED_TOGETHER = 4096
_FEWEST_SAVED = 32


def is_at_hand(model: str) -> bool:
    """Whether using this model downloads nothing, or only the default. The network is not used."""
    return model in (DEFAULT_MODEL, "none") or Path(model).is_dir() or downloaded(model) is not None


def fetch_encoder(model: str | None, progress: Progress) -> Path:
    """The folder of a model, which is downloaded if it is on the hub and not yet here."""
    name = model or DEFAULT_MODEL
    folder = Path(name) if Path(name).is_dir() else hub_folder(name, progress)
    if name not in PINNED and Encoder.load(folder).guesses_pooling:
        progress.note(f"{name} names no way of pooling, so its token vectors are averaged.")
    return folder


@dataclass(frozen=True)
class Encoder:
    network: Path
    tokenizer: Path
    settings: Settings
    # The network's output that is used, and whether it has a vector a text already.
    output: str
    is_pooled: bool
    # The special tokens at the start, and the prompt's.
    prompt_tokens: int
    key: str

    @classmethod
    def load(cls, folder: Path) -> "Encoder":
        networks = [folder.absolute() / name for name in _NETWORK_FILES if (folder / name).is_file()]
        tokenizer = folder.absolute() / TOKENIZER
        if not networks or not tokenizer.is_file():
            raise KbuildError(f"{folder} is no embedding model: it needs tokenizer.json and model.onnx.")
        network, settings = networks[0], read_settings(folder)
        output = _output(folder, _session(network), settings)
        # Whatever sets its vectors apart from the mean of the first output. Most models have nothing.
        particulars = [
            *map(file_digest, weight_files(network).values()),
            *([settings] if settings not in (Settings(), Settings(("mean",))) else []),
            *([output.name] if output.name == _SENTENCE_OUTPUT else []),
        ]
        key = digest(file_digest(network), file_digest(tokenizer), particulars or False)
        prompt_tokens = _prompt_tokens(tokenizer, settings)
        return cls(network, tokenizer, settings, output.name, len(output.shape) == 2, prompt_tokens, key)

    @property
    def guesses_pooling(self) -> bool:
        return not (self.settings.poolings or self.is_pooled)

    def embed(self, texts: Sequence[str], limit: int, store: Cache, workers: Workers, label: str) -> Floats:
        """A unit vector for the first `limit` tokens of each text. No saved text is encoded again."""
        stage = f"embeddings-{digest(self.key, limit)}"
        hashes = np.array([xxhash.xxh3_64_intdigest(text.encode()) for text in texts], np.uint64)
        wanted, first, places = np.unique(hashes, return_index=True, return_inverse=True)
        vectors, missing = np.zeros((len(wanted), self._width), np.float16), np.ones(len(wanted), bool)
        for path in store.entries(stage):
            listed = read_entry(path, ["hashes"])
            _, here, there = np.intersect1d(wanted, listed["hashes"] if listed else wanted[:0], True, True)
            if missing[here].any() and (entry := read_entry(path, ["vectors"])):
                store.use_file(path)
                vectors[here], missing[here] = entry["vectors"][there], False

        rows = np.flatnonzero(missing)
        batches = list(self._batches([texts[place] for place in first[rows]], limit)) if len(rows) else []
        encoded = workers.map(_encode, [tokens for _, tokens in batches], self, label=label)
        unsaved = rows[:0]
        for number, (batch, (members, _)) in enumerate(zip(encoded, batches, strict=True), 1):
            vectors[rows[members]] = batch
            unsaved = np.concatenate([unsaved, rows[members]])
            if len(unsaved) >= (_FEWEST_SAVED if number == len(batches) else _SAVED_TOGETHER):
                store.write(stage, wanted[unsaved], {"hashes": wanted[unsaved], "vectors": vectors[unsaved]})
                unsaved = rows[:0]
        return vectors[places].astype(np.float32)

    def embed_few(self, texts: Sequence[str], limit: int) -> Floats:
        """As `embed`, but without the cache and the workers, which take longer than a few texts do."""
        vectors = np.zeros((len(texts), self._width), np.float16)
        for members, tokens in self._batches(list(texts), limit) if len(texts) else ():
            vectors[members] = _encode(tokens, self)
        return vectors.astype(np.float32)

    @cached_property
    def _width(self) -> int:
        return _encode(np.zeros((1, 1), np.int64), self).shape[1]

    def _batches(self, texts: list[str], limit: int) -> Iterator[tuple[Ints, Ints]]:
        """Texts of one length go together: no padding is computed, and no text affects another."""
        from tokenizers import Truncation

        truncation = Truncation(max_length=limit + self.prompt_tokens)
        prepared = list(map(self.settings.prepare, texts))
        encodings = _tokenizer(self.tokenizer).encode_batch(prepared, padding=None, truncation=truncation)
        lengths = np.array([len(encoding) for encoding in encodings])
        for length in np.unique(lengths[lengths > 0]):
            members = np.flatnonzero(lengths == length)
            for batch in np.array_split(
                members, min(len(members), -(-len(members) * length // _BATCH_TOKENS))
            ):
                yield batch, np.array([encodings[member].ids for member in batch], np.int64)


def _output(folder: Path, session: Any, settings: Settings) -> Any:
    """The network's output to use. A model that kbuild cannot run as its makers do is refused."""
    outputs = {port.name: port for port in session.get_outputs()}
    output = outputs.get(_SENTENCE_OUTPUT) or session.get_outputs()[0]
    lacks = [f"the input {port.name}" for port in session.get_inputs() if port.name not in _INPUTS]
    if output.name == "logits":
        lacks.append("its output logits to be read as labels or words")
    if output.name != _SENTENCE_OUTPUT:
        lacks += settings.foreign
    if len(output.shape) == 2 and not settings.pools_prompt:
        lacks.append("its prompt to be left out of the network's own pooling")
    if lacks:
        raise KbuildError(
            f"The embedding model {folder} needs {lacks[0]}, which kbuild does not support. "
            "Give --embedding-model another model."
        )
    return output


def _prompt_tokens(path: Path, settings: Settings) -> int:
    if not settings.prompt:
        return 0
    tokenizer, prompt = _tokenizer(path), settings.prepare("")
    whole, bare = (tokenizer.encode(prompt, add_special_tokens=on, padding=None).ids for on in (True, False))
    return len(whole) - (whole[-1:] != bare[-1:])


@cache
def _tokenizer(path: Path) -> Any:
    from tokenizers import Tokenizer

    try:
        return Tokenizer.from_file(path).compile()
    except Exception as error:  # This library's errors have no base class of their own.
        raise _failure(path, error) from error


@cache
def _session(network: Path) -> Any:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1  # The workers are the threads.
    settings.log_severity_level = 4
    files = weight_files(network)
    try:
        # ONNX Runtime follows no link to another folder, and that is how the hub's cache keeps large files.
        weights = [np.memmap(path, mode="r") for path in files.values()]
        settings.add_external_initializers_from_files_in_memory(list(files), weights, list(map(len, weights)))
        return onnxruntime.InferenceSession(network, settings, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors have no base class of their own.
        raise _failure(network, error) from error


def _encode(tokens: Ints, encoder: Encoder) -> Floats:
    session = _session(encoder.network)
    inputs = {port.name: _INPUTS[port.name](tokens) for port in session.get_inputs()}
    try:
        (states,) = session.run([encoder.output], inputs)
    except Exception as error:
        raise _failure(encoder.network, error) from error
    if states.ndim == 3:
        states = encoder.settings.pool(states, encoder.prompt_tokens)
    states = states[:, : encoder.settings.width]
    return states / np.linalg.norm(states, axis=1, keepdims=True)


def _failure(path: Path, error: Exception) -> KbuildError:
    cause = " ".join(str(error).split()).rstrip(".")
    return KbuildError(f"Cannot use {path}: {cause}. Get the embedding model again, or name another.")
