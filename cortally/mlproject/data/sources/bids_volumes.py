"""The preprocessed fMRI runs of a BIDS folder, and the voxels that all of them have."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cortally.base.atomic import replacing
from cortally.base.errors import RecordingError
from cortally.base.folders import cache_folder
from cortally.base.hashing import hash_json
from cortally.base.phrases import listing
from cortally.catalog.sources import BidsSource
from cortally.mlproject.data.cache import content_of, writing_cache
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.io.nifti import read_nifti, voxels_inside
from cortally.mlproject.data.recording import Series
from cortally.mlproject.data.sources.bids_names import (
    acquisition,
    bids_roots,
    entities,
    is_signal,
    recording_paths,
)
from cortally.mlproject.data.sources.folders import below

_NATIVE = "the scanner's own"
_MILLIMETRES = 1e-2


def preprocessed_runs(source: BidsSource, root: Path, any_desc: bool) -> tuple[Path, list[Path]]:
    """Return the folder of the preprocessed runs, and their paths.

    With ``any_desc``, the folder's other versions of them are returned too, such as denoised ones.
    """
    if source.derivatives:
        folders = bids_roots(below(root, source.derivatives))
    else:
        folders = [root, *(inner for top in root.glob("derivatives*") for inner in bids_roots(top))]
    runs = {folder: list(recording_paths(folder, "fmri")) for folder in folders}
    marked: dict[Path, list[Path]] = {}
    for folder, paths in runs.items():
        for path in paths:
            if entities(path.name).get("desc") == "preproc":
                marked.setdefault(folder, []).append(path)
    if len(marked) > 1:
        raise RecordingError(
            f"There are preprocessed runs in {listing(marked)}. Name one folder as 'derivatives' "
            "in the source, or move the others away."
        )
    if marked:
        home, paths = marked.popitem()
        described = [path for path in runs[home] if "desc" in entities(path.name)]
        return home, described if any_desc else paths
    if source.derivatives and len(runs) == 1 and all(runs.values()):
        return next(iter(runs.items()))
    if source.layout or source.derivatives or not runs[root]:
        raise RecordingError(
            f"{root} has no preprocessed runs (*_desc-preproc_bold.nii.gz). Align them to one "
            "space, as fMRIPrep does, and put the result below derivatives/ there."
        )
    return root, runs[root]


def unprocessed_runs(root: Path, processed: list[Path]) -> list[Path]:
    """Return the raw runs of which there is no preprocessed version, one file for each."""
    made = {acquisition(path.name) for path in processed}
    raw = {acquisition(path.name): path for path in recording_paths(root, "fmri")}
    return [path for origin, path in raw.items() if origin not in made]


def is_raw_run(path: Path) -> bool:
    """Whether it has the name and the place that BIDS gives a run as it left the scanner."""
    is_run = path.parent.name == "func" and is_signal(path, "fmri")
    is_derived = any(folder.name.startswith("derivatives") for folder in path.parents)
    return is_run and not is_derived and not entities(path.name).keys() & {"desc", "space"}


def refuse_spaces(paths: list[Path]) -> None:
    """A run that was resampled to two spaces would count twice."""
    named = [entities(path.name) for path in paths]
    spaces = sorted({(pairs.get("space", ""), pairs.get("res", "")) for pairs in named})
    if len(spaces) > 1:
        names = [(space or _NATIVE) + (res and f" at res {res}") for space, res in spaces]
        # A template is the one kind of space that all subjects share.
        space, res = max(spaces, key=lambda pair: (pair[0] not in ("", "T1w", "anat"), pair))
        chosen = [f"{key}: {value}" for key, value in (("space", space), ("res", res)) if value]
        raise RecordingError(
            f"The runs are in several spaces: {listing(names)}. Choose one, "
            f"as with 'where: {{{', '.join(chosen)}}}'."
        )


def brain_masks(paths: list[Path]) -> list[Path]:
    """Return the masks that lie beside the runs, whether or not their content was fetched."""
    named = [p.with_name(p.name.replace("desc-preproc_bold", "desc-brain_mask")) for p in paths]
    masks = [mask for mask, path in zip(named, paths, strict=True) if mask != path]
    return [mask for mask in masks if mask.is_file() or mask.is_symlink()]


def common_mask(paths: list[Path]) -> Path | None:
    """Return a file of the voxels inside every run's brain mask, if the runs have masks."""
    masks = [mask for mask in brain_masks(paths) if mask.is_file()]
    if not masks:
        return None
    common = cache_folder() / "masks" / f"{hash_json(sorted(map(content_of, masks)))}.nii"
    if not common.exists():
        _intersect(masks, common)
    return common.absolute()


def volume_reader(
    path: Path, mask: Path | None, tr: float | None
) -> tuple[Callable[[], Series], list[object]]:
    """Return the run's reader, and what besides the file decides its result."""
    if mask and not mask.is_file():
        raise RecordingError(f"There is no mask {mask}. Correct 'mask' in the source.")
    return partial(read_nifti, path, mask, tr), [mask and content_of(mask), tr]


def _intersect(masks: list[Path], target: Path) -> None:
    import nibabel

    first: Any = None
    inside: Any = True
    for path in masks:
        with reading(str(path)):
            image: Any = nibabel.load(path)
            first = image if first is None else first
            is_moved = not np.allclose(image.affine, first.affine, atol=_MILLIMETRES)
            if is_moved or image.shape != first.shape:
                raise RecordingError(
                    f"its grid is not that of {masks[0].name}. Choose a space that all runs share, "
                    "or make each subject a dataset with 'where'."
                )
            inside = inside & voxels_inside(image, first)
    with writing_cache(), replacing(target) as file:
        file.write(nibabel.Nifti1Image(inside.astype(np.uint8), first.affine).to_bytes())
