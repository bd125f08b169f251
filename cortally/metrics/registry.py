"""Every metric that runs compute."""

from cortally.metrics import by_group, multiclass, multilabel, regression, retrieval

FAMILIES = [
    multiclass.CLASSES,
    multiclass.RATES,
    by_group.VOTES,
    by_group.VOTED_RATES,
    multilabel.LABELS,
    regression.NUMBERS,
    regression.WINDOWS,
    regression.BINNED,
    by_group.SUBJECT_MEANS,
    retrieval.ALL_ITEMS,
    retrieval.BATCHES,
]
