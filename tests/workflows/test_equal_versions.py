"""How often a promotion passes between two versions that are equally good, on simulated data.

The long test prints the figures of docs/registry.md.
"""

import numpy as np
import pandas as pd
import pytest
import torch

import cortally
from tests import pretrained
from tests.registered import register

TRUTH = 0.7


def equally_good(rng):
    """Return filters that mix the true ones with random ones, which are blind to the signal.

    The noise is white, so any two of these give features of one distribution, and differ in
    the noise that they pick up.
    """
    true = pretrained.encoder(truth=1).filters.weight.detach().numpy().astype(float)
    signal = true[: pretrained.N_CLASSES]
    drawn = rng.normal(size=true.shape)
    blind = np.linalg.qr(np.vstack([signal, drawn]).T)[0].T[len(signal) :]
    filters = TRUTH * true + (1 - TRUTH**2) ** 0.5 * np.linalg.norm(true[0]) * blind
    return {"filters.weight": torch.tensor(filters, dtype=torch.float32)}


def gate_of(lab, number, champion, challenger):
    """Promote on people whom no other gate has, and return the gate's row."""
    name = f"pair-{number}"
    task = pretrained.write_task(f"{name}.yaml", seed=1000 + number)
    for weights in (champion, challenger):
        register(name, weights=weights)
    lab.client.set_registered_model_alias(name, "champion", "1")
    options = {"adaptations": "ridge_probe", "n_seeds": 1, "experiment": name}
    quick = {"figures": False, "n_bootstrap": 100, "n_draws": 100}
    promotion = cortally.promote(name, task, pretrained.write_model(), **options, **quick)
    row = promotion.gate.table.iloc[0].to_dict()
    assert int(lab.client.get_registered_model(name).aliases["champion"]) == 1 + row["passed"]
    without_rope = promotion.judgement.benchmark.gate(
        row["model"], row["baseline"], "better", rope=0
    )
    return row | {"passed_without_rope": without_rope.passed}


# At a rate of 7%, two or more of three gates would pass once in 70 times.
@pytest.mark.parametrize(
    ("n_gates", "most"), [(3, 1), pytest.param(200, 14, marks=pytest.mark.long)]
)
def test_at_most_7_percent_of_the_gates_between_equal_versions_pass(lab, n_gates, most):
    rng = np.random.default_rng(0)
    gates = pd.DataFrame(
        gate_of(lab, number, equally_good(rng), equally_good(rng)) for number in range(n_gates)
    )
    covered = (gates["CI_low"] <= 0) & (gates["CI_high"] >= 0)
    with lab.capsys.disabled():
        if n_gates > 3:
            print(
                f"\nOf {n_gates} gates {gates['passed'].sum()} pass, and with a rope of 0 "
                f"{gates['passed_without_rope'].sum()}. {covered.sum()} intervals hold 0. The "
                f"differences have a mean of {gates['difference'].mean():.4f} and an SD of "
                f"{gates['difference'].std():.4f}."
            )
    # Each gate could have passed: it has an interval, and the versions' scores differ.
    assert np.isfinite(gates[["CI_low", "CI_high"]]).all(axis=None)
    assert gates["difference"].std() > 0.01
    assert gates["passed"].sum() <= most


@pytest.mark.long
def test_the_true_filters_pass_against_random_ones(lab):
    true = pretrained.encoder(truth=1).state_dict()
    for number in range(10):
        random = pretrained.encoder(truth=0, seed=number).state_dict()
        assert gate_of(lab, number, random, true)["passed"], number
