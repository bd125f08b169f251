"""Public datasets that another library fetches and reads."""

from typing import Annotated, Literal

from pydantic import Field

from cortally.catalog.settings import Spec


class EegbciSource(Spec):
    """Runs of PhysioNet's EEG Motor Movement/Imagery Dataset."""

    kind: Literal["eegbci"]
    runs: Annotated[tuple[Annotated[int, Field(ge=1, le=14)], ...], Field(min_length=1)]
