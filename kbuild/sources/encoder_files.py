"""The files of an embedding model, and how they come from the Hugging Face hub."""

import glob
import re
from collections.abc import Sequence
from functools import cache, partialmethod
from pathlib import Path

from kbuild.runtime.errors import KbuildError
from kbuild.runtime.progress import Progress
from kbuild.sources.encoder_settings import SETTINGS_FILES

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# The shipped hybrid learned the cosines of this commit, whose tokenizer and network are all that it needs.
PINNED = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
TOKENIZER, NETWORK = "tokenizer.json", "onnx/model.onnx"
_FILES = (TOKENIZER, NETWORK, *SETTINGS_FILES)
REMEDY = f"Give --embedding-model a folder or hub model with {TOKENIZER} and {NETWORK}."


def weight_files(network: Path) -> dict[str, Path]:
    """By name, the files in which a large network keeps its weights, such as model.onnx_data."""
    state = network.stat()
    return _weight_files(network, state.st_size, state.st_mtime_ns)


@cache
def _weight_files(network: Path, *_state: int) -> dict[str, Path]:
    # In ONNX's protobuf, a tensor's entry "location" is followed by the length of a name, and the name.
    content = network.read_bytes()
    entries = re.finditer(rb"\n\x08location\x12([\x01-\x7f])", content)
    names = {content[entry.end() : entry.end() + entry[1][0]] for entry in entries}
    paths = {name: Path(name) for name in sorted(name.decode(errors="replace") for name in names)}
    if any(path.anchor or ".." in path.parts for path in paths.values()):
        raise KbuildError(
            f"{network} names weights outside its folder. Give --embedding-model another model."
        )
    return {name: network.parent / path for name, path in paths.items()}


def downloaded(name: str) -> Path | None:
    """The folder of a hub model that is here whole. The hub is not asked."""
    try:
        folder = _snapshot(name)
        needed = [folder / TOKENIZER, *weight_files(folder / NETWORK).values()]
    except (OSError, ValueError, KbuildError):
        return None
    return folder if all(path.is_file() for path in needed) else None


def _snapshot(name: str) -> Path:
    from huggingface_hub import constants

    if name in PINNED:
        # The cache's layout is documented, and importing the client takes a quarter of a second.
        return Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots", PINNED[name])
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(name, allow_patterns=list(_FILES), local_files_only=True))


def hub_folder(name: str, progress: Progress) -> Path:
    """The folder of a hub model, which is downloaded unless it is here. It then stays at its commit."""
    folder = downloaded(name)
    if folder and (name in PINNED or _is_listed(name)):
        return folder
    progress.note(f"Fetching the embedding model {name}.")
    folder = _download(name, folder.name if folder else PINNED.get(name), _FILES)
    if missing := [file for file in (TOKENIZER, NETWORK) if not (folder / file).is_file()]:
        raise KbuildError(f"The embedding model {name} has no {missing[0]}. {REMEDY}")
    if weights := [path.relative_to(folder).as_posix() for path in weight_files(folder / NETWORK).values()]:
        _download(name, folder.name, list(map(glob.escape, weights)))
    return folder


def _is_listed(name: str) -> bool:
    """Only the list of a model's files tells settings that it lacks from those that were never fetched."""
    from huggingface_hub import get_cached_repo_tree
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    try:
        return bool(get_cached_repo_tree(name))
    except CachedRepoTreeNotFoundError:
        return False


def _download(name: str, revision: str | None, patterns: Sequence[str]) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import tqdm

    class TerminalBar(tqdm):
        __init__ = partialmethod(tqdm.__init__, disable=None)

    try:
        return Path(
            snapshot_download(name, revision=revision, allow_patterns=list(patterns), tqdm_class=TerminalBar)
        )
    except Exception as error:  # The client passes on the errors of whichever libraries it downloads with.
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise KbuildError(
            f"Cannot fetch the embedding model {name}: {cause}. Check its name and the connection, "
            "or give --embedding-model a model's folder."
        ) from error
