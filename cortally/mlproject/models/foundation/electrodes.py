"""Which of the electrodes that a model knows each channel of a dataset stands for."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import mne
import numpy as np

from cortally.base.names import zero_padded
from cortally.mlproject.data.channels import canonical

# For EGI's net of 128 sensors and a reference. Its other nets have these numbers elsewhere.
_EGI = {
    **{"E22": "FP1", "E9": "FP2", "E33": "F7", "E24": "F3", "E11": "FZ", "E124": "F4"},
    **{"E122": "F8", "E45": "T7", "E36": "C3", "E129": "CZ", "E104": "C4", "E108": "T8"},
    **{"E58": "P7", "E52": "P3", "E62": "PZ", "E92": "P4", "E96": "P8", "E70": "O1", "E83": "O2"},
}
# No point between the 19 electrodes of the 10-20 system is farther from them, in degrees.
_MAX_ANGLE = 30.0
# Two makers' coordinates for one sensor differ by less than this.
_SAME_SENSOR = 15.0
_EARS = {"A1", "A2", "M1", "M2"}
# The sensors of a whole cap or helmet spread over at least this many metres in each direction.
_WHOLE_HEAD, _MIN_SENSORS = 0.06, 16


class Montage:
    """A dataset's channels, in an order that does not depend on that of its files.

    Named electrodes run from front to back and from left to right, and the others follow by
    number. ``rows`` holds the place of each in the dataset's own order.
    """

    def __init__(self, channels: Sequence[str], positions: np.ndarray) -> None:
        self._given = dict(zip(map(canonical, channels), positions, strict=True))
        self.names = sorted(self._given, key=self._rank)
        self.rows = [list(self._given).index(name) for name in self.names]

    def position(self, name: str) -> np.ndarray | None:
        """Return a channel's own position, or else its name's. A pair lies at its midpoint."""
        anode = self._anode(name)
        if anode is None or not self._is_pair(name):
            return anode
        cathode = name.partition("-")[2]
        # Each channel that starts at the cathode has its position.
        there = (self._anode(other) for other in self.names if other.partition("-")[0] == cathode)
        point = next((p for p in there if p is not None), self._usual(cathode))
        return anode if point is None else (anode + point) / 2

    def match(self, known: Collection[str], *, anodes: bool = True) -> dict[str, str]:
        """Return the electrode of ``known`` that each channel counts as, if any.

        A channel counts as its own name, as A if it is A-B and ``anodes`` is set, or, if it is
        only a number, as the electrode nearest to it. If ``known`` maps names to positions, a
        pair counts as the pair, and a number as that number only where their positions agree.
        """
        if isinstance(known, Mapping):
            return self._match_positions(known)
        matches = {}
        for name in self.names:
            ways = [name, name.partition("-")[0]] if anodes else [name]
            # BioSemi's C3 is the third sensor of its third cable.
            ways = [way for way in ways if not (self._is_numbered(name) and way in _template())]
            ways += [_EGI[way] for way in ways if way in _EGI and self.is_egi]
            if self._is_numbered(name) and (near := self.nearest(name, known)):
                ways += [near] if self._angle(name, near) <= _MAX_ANGLE else []
            usable = [way for way in ways if way in known]
            if usable:
                matches[name] = usable[0]
        return matches

    def one_each(self, matches: dict[str, str]) -> dict[str, str]:
        """Of the channels that count as one electrode, keep the one that does so best."""

        def distance(name: str) -> float:
            """The electrode's own name comes first, then EGI's table, then the angle."""
            if matches[name] == name and not self._is_numbered(name):
                return -2
            if self.is_egi and _EGI.get(name) == matches[name]:
                return -1
            return self._angle(name, matches[name])

        best = {matches[name]: name for name in sorted(matches, key=distance, reverse=True)}
        return {name: electrode for name, electrode in matches.items() if best[electrode] == name}

    def nearest(self, name: str, known: Collection[str]) -> str | None:
        """Return the electrode of ``known`` that lies nearest to a channel with a position."""
        placed = [electrode for electrode in _template() if electrode in known]
        point = self._anode(name)
        if not placed or point is None:
            return None
        points = np.array([_template()[electrode] for electrode in placed])
        return placed[
            int((_directions(points, _centre()) @ _directions(point, self._centre)).argmax())
        ]

    def report(self, matches: dict[str, str], rest: str = "dropped") -> dict[str, Any]:
        """Say what became of each channel. Those without a match go under ``rest``."""
        return {
            "matched": [name for name, electrode in matches.items() if name == electrode],
            "renamed": {
                name: electrode for name, electrode in matches.items() if name != electrode
            },
            "dropped": [],
            "filled": [],
            rest: [name for name in self.names if name not in matches],
        }

    def _match_positions(self, table: Mapping[str, Sequence[float]]) -> dict[str, str]:
        """``table`` is in the coordinates of MNE's 10-05 montage."""
        entries = sorted(table)
        points = mne.transforms.apply_trans(_to_head(), [table[entry] for entry in entries])
        directions, matches = _directions(points, _centre()), {}
        for name in self.names:
            anode, _, cathode = name.partition("-")
            # BioSemi's C3 is not the 10-20 system's, and has a name of its own in REVE's table.
            is_shadowed = self._is_numbered(name) and anode in _template()
            ways = [f"BIOSEMI128_{anode}"] if is_shadowed else [name, anode]
            if self._is_numbered(name) and (point := self.position(name)) is not None:
                angles = dict(zip(entries, self._degrees(point, directions), strict=True))
                ways = [way for way in ways if angles.get(way, np.inf) <= _SAME_SENSOR]
                nearest = min(entries, key=angles.__getitem__)
                ways += [nearest] if angles[nearest] <= _MAX_ANGLE else []
            elif self._is_numbered(name) and re.fullmatch(r"[A-H]\d+", anode):
                # Many caps have these names, so without positions only the whole set can tell.
                is_known = self.is_egi if anode.startswith("E") else self._is_biosemi
                ways = ways if is_known else []
            elif self._is_pair(name) and anode in table and cathode in table:
                matches[name] = name
                continue
            usable = [way for way in ways if way in table]
            if usable:
                matches[name] = usable[0]
        return matches

    def _anode(self, name: str) -> np.ndarray | None:
        """A dataset's position for a pair is that of its first electrode."""
        given = self._given[name]
        return given if np.isfinite(given).all() else self._usual(name.partition("-")[0])

    def _usual(self, electrode: str) -> np.ndarray | None:
        return None if self._is_numbered(electrode) else _template().get(electrode)

    def _is_pair(self, name: str) -> bool:
        """Whether a channel is bipolar, and not one electrode against a reference."""
        anode, _, cathode = name.partition("-")
        cathodes = [other.partition("-")[2] for other in self.names if "-" in other]
        if cathode in _EARS:  # The transverse chain of clinical montages ends at the ears.
            return anode in ("T7", "T8") and anode in cathodes
        is_shared_reference = len(cathodes) > 2 and set(cathodes) == {cathode}
        return bool(cathode) and not is_shared_reference

    @cached_property
    def _centre(self) -> np.ndarray:
        """Makers put their fiducials differently, which moves a whole cap against the template."""
        points = np.array([self._given[name] for name in self.names])
        points = points[np.isfinite(points).all(axis=1)]
        whole = len(points) >= _MIN_SENSORS and np.ptp(points, axis=0).min() > _WHOLE_HEAD
        return _sphere_centre(points) if whole else _centre()

    @property
    def has_egi_names(self) -> bool:
        """Whether the sensors are numbered as those of EGI's net of 128 are."""
        return 65 < max(_numbers(self._given, "E"), default=0) <= 129

    @cached_property
    def is_egi(self) -> bool:
        """Whether they are that net's, which their positions can deny."""
        angles = [self._angle(name, _EGI[name]) for name in self.names if name in _EGI]
        known = [angle for angle in angles if np.isfinite(angle)]
        return self.has_egi_names and (not known or bool(np.median(known) <= _SAME_SENSOR))

    @cached_property
    def _is_biosemi(self) -> bool:
        """Whether the names are those of BioSemi's cap of 128, which has the cables A to D."""
        return [s for s in "ABCDE" if _numbers(self._given, s)] == list("ABCD")

    def _is_numbered(self, name: str) -> bool:
        anode = name.partition("-")[0]
        series = anode.rstrip("0123456789")
        return series != anode and (anode not in _template() or f"{series}16" in self._given)

    def _angle(self, name: str, electrode: str) -> float:
        point = self._anode(name)
        if point is None or electrode not in _template():
            return np.inf
        return float(self._degrees(point, _directions(_template()[electrode], _centre())))

    def _degrees(self, point: np.ndarray, directions: np.ndarray) -> np.ndarray:
        return np.degrees(np.arccos((directions @ _directions(point, self._centre)).clip(-1, 1)))

    def _rank(self, name: str) -> tuple[int, str, str]:
        order, anode = list(_template()), name.partition("-")[0]
        place = order.index(anode) if anode in order and not self._is_numbered(name) else len(order)
        return place, zero_padded(name), name


def _numbers(names: Iterable[str], series: str) -> list[int]:
    return [int(match[1]) for name in names if (match := re.fullmatch(rf"{series}(\d+)", name))]


@cache
def _standard() -> mne.channels.DigMontage:
    renamed = "colin27_1005" in mne.channels.get_builtin_montages()
    return mne.channels.make_standard_montage("colin27_1005" if renamed else "standard_1005")


@cache
def _to_head() -> mne.transforms.Transform:
    return mne.channels.compute_native_head_t(_standard())


@cache
def _template() -> dict[str, np.ndarray]:
    """The electrodes of the 10-05 system in head coordinates, as MNE lists them."""
    return {
        name.upper(): mne.transforms.apply_trans(_to_head(), point)
        for name, point in _standard().get_positions()["ch_pos"].items()
        if canonical(name) == name.upper()
    }


@cache
def _centre() -> np.ndarray:
    return _sphere_centre(np.array(list(_template().values())))


def _sphere_centre(points: np.ndarray) -> np.ndarray:
    return np.linalg.lstsq(np.c_[2 * points, np.ones(len(points))], (points**2).sum(1))[0][:3]


def _directions(points: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Seen from the centre, a larger head or an MEG helmet looks like the template."""
    return (points - centre) / np.linalg.norm(points - centre, axis=-1, keepdims=True)
