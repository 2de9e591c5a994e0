"""`publish`: send a release or a model to the Hugging Face Hub as one tagged commit."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from dataset_builder.release.folder import CARD, MANIFEST, read_manifest
from dataset_builder.release.xyz import XYZ_FOLDER, write_xyz
from pyccreact.errors import InputError
from pyccreact.potential.loading import model_folder
from pyccreact.potential.weights import read_weights

_MODEL_FILES = ("config.json", "weights.safetensors", CARD)


@dataclass(frozen=True, kw_only=True)
class Publication:
    """What is now on the Hub. `address` is what `pyccreact.load` or `read_dataset` takes."""

    kind: str  # "dataset" or "model"
    address: str
    commit: str
    url: str
    files: tuple[str, ...]


def publish(
    source: str | os.PathLike[str], repo: str, *, tag: str | None = None, public: bool = False
) -> Publication:
    """Verify a release or a model, commit it to `owner/name`, and tag that commit.

    A tag that exists is never moved. The token is that of `hf auth login`, or HF_TOKEN.

    Args:
        source: A release's folder, a model's folder, or the name of a shipped model.
        tag: By default a release's version, as v1.2.0. A model needs one.
        public: Whether a repository that has to be created is public.
    """
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repo):
        raise InputError(f"the repository must be given as owner/name, not {repo!r}")
    if tag is not None and not re.fullmatch(r"\w+([.-]\w+)*", tag, re.ASCII):
        raise InputError(f"a tag is made of letters, digits, _, - and ., such as v1.0.0: {tag!r}")
    folder = Path(source).expanduser()
    if (folder / MANIFEST).is_file():
        manifest = read_manifest(folder)
        with TemporaryDirectory() as fresh:
            files = {name: folder / name for name in (CARD, MANIFEST, *manifest.shards)}
            for name in write_xyz(folder, manifest.shards, Path(fresh)):
                files[name] = Path(fresh, name)
            return _send(files, repo, "dataset", tag or f"v{manifest.version}", public)
    try:
        folder = model_folder(source if isinstance(source, str) else folder)
        read_weights(folder)
    except InputError as error:
        raise InputError(f"{source} is not a release (no {MANIFEST}), and {error}") from None
    if tag is None:
        raise InputError("a model needs a tag, such as v1.0.0")
    files = {name: folder / name for name in _MODEL_FILES if (folder / name).is_file()}
    return _send(files, repo, "model", tag, public)


def _send(files: Mapping[str, Path], repo: str, kind: str, tag: str, public: bool) -> Publication:
    api = HfApi()
    try:
        additions = [CommitOperationAdd(name, path) for name, path in files.items()]
        api.create_repo(repo, repo_type=kind, private=not public, exist_ok=True)
        refs = api.list_repo_refs(repo, repo_type=kind)
        if tag in (ref.name for ref in refs.tags + refs.branches):
            raise InputError(f"{repo} already has {tag}, and a tag is never moved; give a new one")
        # The card's patterns would also match the shards of another dataset that was here before.
        owned = ("data/", f"{XYZ_FOLDER}/") if kind == "dataset" else ()
        stale = [
            CommitOperationDelete(name)
            for name in api.list_repo_files(repo, repo_type=kind)
            if name.startswith(owned) and name not in files
        ]
        operations: list[CommitOperation] = [*additions, *stale]
        commit = api.create_commit(
            repo, operations, commit_message=f"Release {tag}", repo_type=kind
        )
        api.create_tag(repo, tag=tag, revision=commit.oid, repo_type=kind)
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError, httpx.HTTPError) as error:
        refused = isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403)
        remedy = " Log in with `hf auth login`, with a token that may write there." * refused
        raise InputError(
            f"cannot publish to {repo}: {' '.join(str(error).split())}{remedy}"
        ) from error
    return Publication(
        kind=kind,
        address=f"hf:{repo}@{tag}",
        commit=commit.oid,
        url=commit.commit_url,
        files=tuple(files),
    )
