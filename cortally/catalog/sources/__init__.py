"""Where a dataset's recordings come from: the keys that each kind of source takes."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from cortally.catalog.sources import hosted, libraries, local, neuralfetch, reader


def _with_kind(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {"kind": next((key for key in ("manifest", "reader") if key in value), "files")} | value


Source = Annotated[
    local.FilesSource
    | local.ManifestSource
    | hosted.BidsSource
    | hosted.PublishedSource
    | local.CvepSource
    | local.SimulatedSource
    | neuralfetch.NeuralfetchSource
    | libraries.MoabbSource
    | libraries.SleepPhysionetSource
    | libraries.MneSampleSource
    | libraries.EegbciSource
    | reader.ReaderSource,
    Field(discriminator="kind"),
    BeforeValidator(_with_kind),
]
