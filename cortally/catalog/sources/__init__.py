"""Where a dataset's recordings come from. A source is a spec here and a module of that kind."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from cortally.catalog.sources import hosted, libraries, local, neuralfetch


def _with_kind(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {"kind": "manifest" if "manifest" in value else "files"} | value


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
    | libraries.EegbciSource,
    Field(discriminator="kind"),
    BeforeValidator(_with_kind),
]
