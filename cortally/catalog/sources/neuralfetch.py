"""Public datasets whose format needs one of neuralfetch's readers."""

from typing import Literal

from cortally.catalog.conditions import Column
from cortally.catalog.settings import Name, Spec


class NeuralfetchSource(Spec):
    """A study of ``neuralfetch``. Recordings and events have the study's own columns.

    Attributes
    ----------
    code : str
        The column that gives an event its code. An event without a value there has its ``type``.
    space : str
        Which version of an fMRI run to read, where the study has several.
    """

    kind: Literal["neuralfetch"]
    study: Name
    code: Column = "type"
    space: Name | None = None
