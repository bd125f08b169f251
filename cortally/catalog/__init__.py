"""Typed specs, and the YAML files of the built-in tasks and models."""

from cortally.catalog.data_spec import DataSpec
from cortally.catalog.dataset import DatasetSpec, cohort_of
from cortally.catalog.lookup import (
    define_model,
    is_file_name,
    list_models,
    list_suites,
    list_tasks,
    read_model,
    read_suite,
    read_task,
)
from cortally.catalog.model import ModelSetup, ModelSpec
from cortally.catalog.problem import Problem, TaskFile
from cortally.catalog.settings import Preprocessing, Recipe, Window
from cortally.catalog.split import SplitRule
from cortally.catalog.task import TaskSpec

__all__ = [
    "DataSpec",
    "DatasetSpec",
    "ModelSetup",
    "ModelSpec",
    "Preprocessing",
    "Problem",
    "Recipe",
    "SplitRule",
    "TaskFile",
    "TaskSpec",
    "Window",
    "cohort_of",
    "define_model",
    "is_file_name",
    "list_models",
    "list_suites",
    "list_tasks",
    "read_model",
    "read_suite",
    "read_task",
]
