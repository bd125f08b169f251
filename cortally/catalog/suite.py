"""A suite's YAML file."""

from typing import Annotated

from pydantic import Field

from cortally.catalog.settings import Name, Names, Spec


class SuiteSpec(Spec):
    """Tasks that are run together: catalogue names, in which ``*`` is any text, or task files.

    Without ``datasets``, each task is run on its core dataset.
    """

    name: Name
    description: str = ""
    tasks: Annotated[Names, Field(min_length=1)]
    datasets: Names = ()
