"""Reads an fMRI run from a NIfTI file."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cortally.base.errors import RecordingError
from cortally.base.hashing import hash_json
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.io.formats import hash_recording
from cortally.mlproject.data.recording import Series

_SECONDS = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6}
_MILLIMETRES = 1e-2
_PLAUSIBLE_TR = (0.05, 20.0)


def is_nifti(path: Path) -> bool:
    """Whether the name is a NIfTI file's."""
    return path.name.lower().endswith((".nii", ".nii.gz"))


def nifti_reader(
    path: Path, mask: Path | None, tr: float | None
) -> tuple[Callable[[], Series], str]:
    """Return the run's reader, and a hash of all that decides its result."""
    content = hash_json([hash_recording(path), mask and hash_recording(mask), tr])
    return partial(read_nifti, path, mask, tr), content


def read_nifti(path: Path, mask: Path | None = None, tr: float | None = None) -> Series:
    """Return the voxels inside ``mask``, or all. ``tr`` replaces the header's."""
    import nibabel

    image: Any = nibabel.load(path)
    if image.ndim != 4:
        raise RecordingError(f"it has the shape {image.shape}. A run is one four-dimensional file.")
    inside = voxels_inside(nibabel.load(mask), image) if mask else np.ones(image.shape[:3], bool)
    grid = [list(inside.shape), (np.round(image.affine, 2) + 0.0).tolist()]
    space = hash_json([grid, hashlib.sha256(inside.tobytes()).hexdigest()])
    return Series(np.asanyarray(image.dataobj)[inside].astype(np.float32), tr or _tr(image), space)


def voxels_inside(mask: Any, image: Any) -> np.ndarray:
    """Mark the voxels of an image that are inside a mask on the same grid."""
    same_shape = mask.shape[:3] == image.shape[:3] and set(mask.shape[3:]) <= {1}
    if not same_shape or not np.allclose(mask.affine, image.affine, atol=_MILLIMETRES):
        raise RecordingError(
            f"its grid {image.shape[:3]} and the mask's {mask.shape} differ in shape or position. "
            "Resample the mask to the run's grid."
        )
    inside = np.nan_to_num(mask.get_fdata()).reshape(image.shape[:3]) > 0
    if not inside.any():
        raise RecordingError("the mask is empty. Give one whose voxels above 0 are the brain.")
    return inside


def header_time(path: Path) -> float | None:
    """Return the repetition time that a run's header states, if it states a believable one."""
    import nibabel

    with reading(str(path)):
        image: Any = nibabel.load(path)
        return _stated_time(image) if image.ndim == 4 else None


def n_volumes(path: Path) -> int:
    """Count a run's volumes."""
    import nibabel

    with reading(str(path)):
        image: Any = nibabel.load(path)
        return int(image.shape[-1])


def _stated_time(image: Any) -> float | None:
    step, unit = float(image.header.get_zooms()[3]), image.header.get_xyzt_units()[1]
    tr = round(step * _SECONDS.get(unit, 1.0), 6)
    # 1 of no unit is what libraries write when they were not told.
    is_default = step == 1 and unit not in _SECONDS
    return tr if _PLAUSIBLE_TR[0] <= tr <= _PLAUSIBLE_TR[1] and not is_default else None


def _tr(image: Any) -> float:
    tr = _stated_time(image)
    if tr is None:
        step, unit = image.header.get_zooms()[3], image.header.get_xyzt_units()[1]
        raise RecordingError(
            f"its header gives a repetition time of {step:g} ({unit}). Give the true one in "
            "seconds, as 'tr' in the source."
        )
    return tr
