"""Saves the 20 flicker codes of the c-VEP recordings in a folder, as vectors for retrieval."""

import sys
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

recordings = distribution("pyntbci").locate_file("pyntbci/data/thielen2021_sub-01.npz")
with np.load(str(recordings)) as file:
    frames = file["V"][:, ::4]
# Row n is the vector of the item n. Dark is -1 and bright is 1.
np.save(Path(*sys.argv[1:2], "cvep_codes.npy"), 2.0 * frames - 1)
