"""Reads events from trigger lines, and refuses a line that can be read in two ways.

Only the codes that a task uses matter. A line that is in doubt elsewhere is read as it stands.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cortally.base.errors import RecordingError
from cortally.base.phrases import counted, listing, unknown
from cortally.catalog.conditions import matches
from cortally.catalog.dataset import Triggers
from cortally.mlproject.data.events import Event, in_time_order

if TYPE_CHECKING:
    from mne.io import BaseRaw


TriggerLines = Mapping[str, tuple[list[int], list[int]]]
"""By channel: the sample at which each level begins, and then the end; and the levels."""

# Neuromag's systems sum their single lines in one of these.
_SUMS = ("STI101", "STI 014")
_ANNOTATED_WITHIN_S = 0.1
_SETTLES_WITHIN_S = 0.002
_PULSES_AGREE_WITHIN_S = 0.05
_BYTE, _WORD = 0xFF, 0xFFFF


class _Line(NamedTuple):
    starts: np.ndarray
    levels: np.ndarray
    end: int

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts, append=self.end)

    @property
    def before(self) -> np.ndarray:
        return np.r_[0, self.levels[:-1]]

    @property
    def is_dip(self) -> np.ndarray:
        """Mark each return to zero between two equal codes."""
        return (self.levels == 0) & (self.before == np.r_[self.levels[1:], 0])

    def with_levels(self, levels: np.ndarray) -> "_Line":
        """Return the line with other levels. Neighbours that become equal are one."""
        is_step = np.r_[True, levels[1:] != levels[:-1]]
        return _Line(self.starts[is_step], levels[is_step], self.end)


def read_lines(raw: "BaseRaw", channel: str | None) -> TriggerLines:
    """Return the steps of the channel that is named, or else of those that MNE would take."""
    if channel and channel not in raw.ch_names:
        raise RecordingError(f"{unknown('channel', channel, raw.ch_names)} Correct 'triggers'.")
    types = dict(zip(raw.ch_names, raw.get_channel_types(), strict=True))
    stim = [name for name, kind in types.items() if kind == "stim"]
    sums = [name for name in _SUMS if stim and name in types]
    lines = {}
    names = [channel] if channel else sums[:1] or stim
    for name in names:
        samples = np.nan_to_num(raw.get_data([raw.ch_names.index(name)])[0])
        if types[name] != "stim":  # Its codes were taken for microvolts, or for volts.
            samples = np.rint(samples * (1e6 if abs(samples).max() < 0.5 else 1))
        levels = samples.round(1).astype(np.int64)
        if "Status" in types:  # BioSemi keeps the amplifier's state above the 16 lines.
            levels &= _WORD
        starts = np.r_[0, np.flatnonzero(levels[1:] != levels[:-1]) + 1]
        lines[name] = ([*starts.tolist(), len(levels)], levels[starts].tolist())
    return lines


def with_triggers(
    annotated: list[Event],
    lines: TriggerLines,
    sfreq: float,
    keys: Triggers | None,
    used: Collection[str],
) -> list[Event]:
    """Return the annotated events and the lines', in time order. One that is both counts once.

    ``used`` are the codes that the task names. Without ``keys``, the lines are read as
    ``mne.find_events`` reads them by default, and nothing is refused.
    """
    onsets: dict[str, set[int]] = {}
    for name, (starts, levels) in lines.items():
        line = _Line(np.array(starts[:-1]), np.array(levels), starts[-1])
        pulses = _rising(line) if keys is None else _pulses(name, line, sfreq, keys, used)
        for code, samples in _by_code(pulses).items():
            if keys and onsets.get(code, samples) != samples and _is_used(code, used):
                raise RecordingError(
                    f"the code {code} comes at different times on the trigger channels "
                    f"{listing(lines)}. Choose one, as with 'triggers: {{channel: {name}}}'."
                )
            onsets.setdefault(code, set()).update(samples)
    events = list(annotated)
    for code, samples in onsets.items():
        known = np.sort([event.onset for event in annotated if event.code == code])
        seconds = np.array(sorted(samples)) / sfreq
        if len(known) < len(seconds):
            low = known.searchsorted(seconds - _ANNOTATED_WITHIN_S, side="right")
            is_new = low == known.searchsorted(seconds + _ANNOTATED_WITHIN_S)
            events += [Event(onset, 0.0, code) for onset in seconds[is_new].tolist()]
    return in_time_order(events)


def _by_code(pulses: Iterator[tuple[int, object]]) -> dict[str, set[int]]:
    samples: dict[str, set[int]] = {}
    for sample, code in pulses:
        samples.setdefault(str(code), set()).add(int(sample))
    return samples


def _is_used(code: object, used: Collection[str]) -> bool:
    return any(matches(name, str(code)) for name in used)


def _rising(line: _Line) -> Iterator[tuple[int, object]]:
    line = line.with_levels(abs(line.levels))
    rises = (line.levels > line.before) & (line.starts > 0)
    return zip(line.starts[rises], line.levels[rises], strict=True)


def _pulses(
    name: str, line: _Line, sfreq: float, keys: Triggers, used: Collection[str]
) -> Iterator[tuple[int, object]]:
    def are_used(levels: np.ndarray) -> np.ndarray:
        return np.isin(levels, [code for code in np.unique(levels) if _is_used(code, used)])

    if keys.mask is not None:
        line = line.with_levels(line.levels & keys.mask)
    if keys.min_duration:
        shortest = round(keys.min_duration * sfreq, 6)
        line = _without(line, line.is_dip & (line.lengths < shortest))
        line = _without(line, (line.levels != 0) & (line.lengths < shortest))
    brief = max(1, int(_SETTLES_WITHIN_S * sfreq))
    line = _settled(line, brief)
    hidden = _hidden_code(line, used) if keys.mask is None else None
    if hidden:
        level, mask = hidden
        raise RecordingError(
            f"its trigger channel {name} has the level {level}, which may be the code "
            f"{level & mask if mask else -level} with other bits on the line, or wrapped around. "
            + (
                f"Give the bits that hold the codes, as with 'triggers: {{mask: {mask}}}', or "
                "'triggers: {mask: -1}' if the levels are right as they are."
                if mask
                else "Name the codes as negative numbers, or give the line's width with "
                "'triggers: {mask: 255}' or 'triggers: {mask: 65535}'."
            )
        )
    line = _resting_at_zero(line, used)
    levels, before = line.levels, line.before
    is_direct = (levels != 0) & (before != 0)
    doubtful = is_direct & (are_used(levels) | are_used(before))
    if keys.consecutive is None and doubtful.any():
        at = doubtful.argmax()
        raise RecordingError(
            f"its trigger channel {name} steps from {before[at]} straight to {levels[at]} at "
            f"{line.starts[at] / sfreq:g} s. Under 'triggers', set 'consecutive: true' if each "
            "such step is an event, or 'false' if none is; 'mask' if other bits share the line; "
            "or 'min_duration' if the line takes that many seconds to settle."
        )
    if keys.min_duration is None:
        flickers = _flickers(line, brief) & are_used(np.where(line.is_dip, before, levels))
        if flickers.any():
            at = flickers.argmax()
            raise RecordingError(
                f"its trigger channel {name} is at {levels[at]} for only "
                f"{counted(int(line.lengths[at]), 'sample')} at {line.starts[at] / sfreq:g} s, "
                f"and much longer elsewhere. Under 'triggers', set 'min_duration: "
                f"{(brief + 0.5) / sfreq:.2g}' if that is a glitch, or 'min_duration: 0' if not."
            )
    is_event = levels != 0
    if keys.consecutive is not True:
        is_event &= ~is_direct if keys.consecutive is False else ~is_direct | (levels > before)
    codes: list[object] = levels[is_event].tolist()
    if is_event[0] and not keys.initial_event:
        is_pulse = keys.initial_event is None and _began_with_recording(line, sfreq)
        if keys.initial_event is None and not is_pulse and _is_used(codes[0], used):
            raise RecordingError(
                f"its trigger channel {name} is at {codes[0]} from the first sample, for "
                f"{line.lengths[0] / sfreq:g} s. Under 'triggers', set 'initial_event: true' if "
                "that is an event, or 'false' if it was on before."
            )
        if not is_pulse:
            codes[0] = f"{codes[0]} (on from the start)"
    return zip(line.starts[is_event], codes, strict=True)


def _without(line: _Line, passing: np.ndarray) -> _Line:
    """Give each passing level the value of the one that follows, so that this begins sooner."""
    places = np.where(passing, len(passing), np.arange(len(passing)))
    following = np.minimum.accumulate(places[::-1])[::-1]
    return line.with_levels(np.r_[line.levels, 0][following])


def _settled(line: _Line, n_samples: int) -> _Line:
    """Remove the brief levels that arise when the bits of one change do not all change at once."""
    is_brief = (line.lengths <= n_samples) & (line.levels != 0)
    lasting = np.r_[0, line.levels[~is_brief], 0]
    place = np.cumsum(~is_brief)
    before, after = lasting[place], lasting[place + 1]
    is_between = (line.levels & ~(before | after) == 0) & (before & after & ~line.levels == 0)
    return _without(line, is_brief & is_between)


def _flickers(line: _Line, n_samples: int) -> np.ndarray:
    """Mark the brief pulses and dips of each level that otherwise lasts several times as long."""
    lengths, is_inner = line.lengths, (line.starts > 0) & (line.starts < line.starts[-1])
    is_brief = is_inner & (lengths <= n_samples)
    others, other_lengths = line.levels[is_inner & ~is_brief], lengths[is_inner & ~is_brief]
    lasting = np.setdiff1d(others, others[other_lengths <= 3 * n_samples])
    return is_brief & np.isin(line.levels, lasting) & (line.is_dip | (line.levels != 0))


def _hidden_code(line: _Line, used: Collection[str]) -> tuple[int, int] | None:
    """Return an unused level that may stand for a used code, with the mask that would show it."""
    others = [level for level in np.unique(line.levels).tolist() if not _is_used(level, used)]
    # A design with hundreds of codes has every low byte, and hides nothing.
    has_few_high_bits = len({level >> 8 for level in others} - {0}) <= 4
    for level in filter(None, others):
        masks = (_WORD, _BYTE) if level < 0 or has_few_high_bits else (_WORD,)
        for mask in masks:
            if level & mask and _is_used(level & mask, used):
                return level, mask
        if level < 0 and _is_used(-level, used):
            return level, 0
    # A pulse on top of bits that were on already.
    on_top = (line.before != 0) & (line.levels & line.before == line.before)
    for level, held in np.unique(np.c_[line.levels, line.before][on_top], axis=0).tolist():
        if level in others and _is_used(level ^ held, used):
            return level, _WORD & ~held if held > _BYTE else _BYTE & ~held
    return None


def _resting_at_zero(line: _Line, used: Collection[str]) -> _Line:
    """Some lines rest at another level, such as 255."""
    levels, places = np.unique(line.levels, return_inverse=True)
    samples = np.bincount(places, line.lengths)
    rest = levels[samples.argmax()]
    if 2 * samples.max() <= line.end or _is_used(rest, used):
        return line
    return line.with_levels(np.where(line.levels == rest, 0, line.levels))


def _began_with_recording(line: _Line, sfreq: float) -> bool:
    """A level at the first sample is a pulse if it lasts as long as the others do."""
    first, *others = line.lengths[line.levels != 0] / sfreq
    slack = _PULSES_AGREE_WITHIN_S
    return min(others, default=0) - slack <= first <= max(others, default=0) + slack
