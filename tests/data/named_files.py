"""Simulated recordings in many formats, whose headers name a made-up patient."""

import datetime
import re
import struct

import numpy as np
from scipy.io import loadmat, savemat

from tests.recordings import save, simulated_raw
from tests.simulated.ctf import REFERENCE, SENSOR, write_ctf

PATIENT = b"MRN4711 F 02-MAY-1951 Zebedee_Quux Nicknamed=Zeb"
RECORDING = b"Startdate 03-MAR-2020 Admission0815 Dr_Xanthippe Amp"
PRIVATE = re.compile(
    rb"(?i)MRN47|MAY-1951|1951[-,/] ?0?5|0?[25][/.]0?[25][/.](19)?51\b|Zebed|Quux|Nicknamed"
    rb"|Admission08|Xanthi|\bb?edee(?![0-9a-f])"  # The last must not be found in a hash.
)


def name_patient(path, field=PATIENT):
    """Fill the two fields of an EDF or BDF file."""
    content = path.read_bytes()
    path.write_bytes(content[:8] + field.ljust(80) + RECORDING.ljust(80) + content[168:])
    return path


def _edf(raw, path):
    save(raw, path)
    name_patient(path)


def _gdf(raw, path):
    """Version 1.25, in records of a second."""
    n, rate, events = len(raw.ch_names), int(raw.info["sfreq"]), raw.annotations
    records = _microvolts(raw).reshape(n, -1, rate).swapaxes(0, 1)
    header = b"GDF 1.25" + PATIENT.ljust(80) + RECORDING.ljust(80) + b"2020030310000000"
    header += struct.pack("<q44xq3I", 256 * (n + 1), len(records), 1, 1, n)
    header += b"".join(name.encode().ljust(16) for name in raw.ch_names) + b" " * 80 * n
    header += b"uV      " * n + np.repeat([-3e4, 3e4], n).tobytes()
    header += np.repeat([-30_000, 30_000], n).astype("<i8").tobytes() + b" " * 80 * n
    header += np.repeat([rate, 3], n).astype("<i4").tobytes() + bytes(32 * n)
    table = struct.pack("<BHxI", 1, rate, len(events))
    table += (events.onset * rate + 1).astype("<u4").tobytes()
    table += np.where(events.description == "a", 1, 2).astype("<u2").tobytes()
    path.write_bytes(header + records.tobytes() + table)


def _fif(raw, path):
    names = {"his_id": "MRN4711", "first_name": "Zebedee", "last_name": "Quux"}
    raw.info["subject_info"] = names | {"birthday": datetime.date(1951, 5, 2)}
    raw.info.update(experimenter="Dr Xanthippe", description="Admission0815")
    save(raw, path)


def _eeglab(raw, path):
    save(raw, path)
    content = {name: value for name, value in loadmat(path).items() if name[0] != "_"}
    names = {"subject": "Zebedee Quux", "setname": "MRN4711", "comments": "born 02-MAY-1951"}
    savemat(path, names | {name: content[name] for name in content.keys() - names.keys()})


def _brainvision(raw, path):
    save(raw, path)
    with path.open("a", encoding="utf-8") as file:
        file.write("Patient: Zebedee Quux\nMRN4711, born 02-MAY-1951\n")


def _neuroscan(raw, path):
    n, samples = len(raw.ch_names), _microvolts(raw).T.tobytes()
    header = bytearray(900 + 75 * n)
    fields = (b"MRN4711", b"Xanthippe", b"Xanthippe", b"", b"", b"Zebedee Quux")
    struct.pack_into("12s9x" + "20s" * 6, header, 0, b"Version 3.0", *fields)
    struct.pack_into("<H4xH", header, 370, n, int(raw.info["sfreq"]))
    struct.pack_into("<i18xi", header, 864, raw.n_times, len(header) + len(samples))
    for k, name in enumerate(raw.ch_names):
        struct.pack_into("<10s9x2f32xf8xf", header, 900 + 75 * k, name.encode(), k, k % 2, 204.8, 1)
    events = b"".join(
        struct.pack("<HBBi", 1 + (code == "b"), 0, 0, len(header) + 2 * n * (sample + 1))
        for sample, code in zip(
            raw.time_as_index(raw.annotations.onset), raw.annotations.description, strict=True
        )
    )
    path.write_bytes(header + samples + struct.pack("<Bii", 1, len(events), 0) + events)


def _persyst(raw, path):
    path.with_suffix(".dat").write_bytes(_microvolts(raw).T.tobytes())
    lines = [
        *("[FileInfo]", f"File={path.stem}.dat", "FileType=Interleaved", "Calibration=1"),
        *(f"SamplingRate={raw.info['sfreq']:g}", "WaveformCount=3", "DataType=0", "[Patient]"),
        *("First=Zebedee", "Last=Quux", "ID=MRN4711", "Sex=f", "Hand=r", "BirthDate=05/02/51"),
        *("TestDate=03/03/2020", "TestTime=10:00:00", "Physician=Xanthippe", "[ChannelMap]"),
        *(f"{name}={number}" for number, name in enumerate(raw.ch_names, 1)),
        "[Comments]",
        *(f"{event['onset']},1,0,0,{event['description']}" for event in raw.annotations),
    ]
    path.write_text("\n".join(lines))


def _ctf(raw, path):
    kinds = {"MLC11": SENSOR, "MRC11": SENSOR, "BG1": REFERENCE}
    write_ctf(path, raw.get_data() * 1e-8, raw.info["sfreq"], kinds)
    (header,) = path.glob("*.res4")
    content = bytearray(header.read_bytes())
    struct.pack_into("32s32s", content, 1712, b"Zebedee Quux", b"Xanthippe")
    header.write_bytes(content)


def _microvolts(raw):
    return np.round(raw.get_data() * 1e6).astype("<i2")


WRITERS = {
    ".edf": _edf,
    ".bdf": _edf,
    ".gdf": _gdf,
    ".fif": _fif,
    ".set": _eeglab,
    ".vhdr": _brainvision,
    ".cnt": _neuroscan,
    ".lay": _persyst,
    ".ds": _ctf,
}


def write_named(path, seed=1, seconds=44):
    """Write a recording with the events a and b, or 1 and 2. Return the file with the name."""
    path.parent.mkdir(exist_ok=True)
    WRITERS[path.suffix](simulated_raw(seed, seconds=seconds), path)
    header = next(path.glob("*.res4")) if path.is_dir() else path
    assert PRIVATE.search(header.read_bytes())
    return header
