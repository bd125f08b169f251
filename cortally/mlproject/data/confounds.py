"""Warns when the label can be told from how a recording was made, without its signal."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.findings import Finding
from cortally.mlproject.data.member import Member

# Of two balanced classes, this is about what a balanced accuracy of 0.75 explains.
_MIN_EXPLAINED = 0.25


def confound_findings(examples: Examples) -> Iterator[Finding]:
    """Predict each subject's labels from the others' who share a site, device, rate or montage."""
    if examples.stimuli:
        return
    traits = pd.DataFrame(map(_traits, examples.members))
    owners = [member.recording.subject for member in examples.members]
    units = pd.factorize(np.array(owners))[0] if len(set(owners)) > 1 else np.arange(len(owners))
    for name, values in traits.items():
        if values.nunique() > 1:
            groups = pd.factorize(values)[0][examples.origins]
            share = _explained(examples, groups, units[examples.origins])
            if share >= _MIN_EXPLAINED:
                yield Finding(
                    "caveat",
                    f"In {examples.spec.dataset_name!r}, the {name} alone explains {share:.0%} "
                    "of the label's variance, so a model may score by recognising that.",
                )


def _traits(member: Member) -> dict[str, object]:
    columns = member.recording.columns
    return {
        "site": columns.get("site", ""),
        "device": columns.get("device") or member.survey.device,
        "sampling rate": round(member.survey.sfreq, 1),
        "set of channels": "\n".join(sorted(member.channels)),
    }


def _explained(examples: Examples, groups: np.ndarray, units: np.ndarray) -> float:
    """Compare the error of a group's mean target with that of the overall mean, both taken
    without the unit that is predicted. Classes weigh alike."""
    targets, weights = examples.targets, np.ones(len(examples))
    if targets.ndim == 1:
        weights = 1 / np.bincount(targets)[targets]
        targets = np.eye(targets.max() + 1, dtype=bool)[targets]

    def sums(keys: np.ndarray) -> np.ndarray:
        columns = [np.bincount(keys, weights * column)[keys] for column in targets.T]
        return np.column_stack([*columns, np.bincount(keys, weights)[keys]])

    cells = pd.factorize(groups * (units.max() + 1) + units)[0]
    everyone, alike = sums(0 * units), sums(groups) - sums(cells)
    overall = everyone[:, :-1] / everyone[:, -1:]
    alone = alike[:, -1:] <= 1e-9 * everyone[:, -1:]
    guess = np.where(alone, overall, alike[:, :-1] / np.where(alone, 1, alike[:, -1:]))
    errors = [float(weights @ ((targets - mean) ** 2).sum(axis=1)) for mean in (guess, overall)]
    return 1 - errors[0] / errors[1] if errors[1] else 0.0
