"""One run of the usual stack: a stock braindecode module in a plain loop, logged to MLflow.

It imports nothing of cortally. ``sweep_speed.py`` starts it once for each run, with a JSON file
of settings that names the preprocessed windows.
"""

import json
import math
import sys
import tempfile
from pathlib import Path

import mlflow
import numpy as np
import torch
from braindecode import models
from sklearn.metrics import balanced_accuracy_score


def main(settings: dict) -> None:
    x, rest = np.load(settings["samples"], mmap_mode="r"), np.load(settings["targets"])
    y, train, recipe = rest["y"], rest["train"], settings["recipe"]
    size, device = recipe["batch_size"], "cuda" if torch.cuda.is_available() else "cpu"
    torch.backends.cudnn.deterministic, torch.backends.cudnn.allow_tf32 = True, False
    torch.manual_seed(settings["seed"])
    shape = {"n_chans": x.shape[1], "n_times": x.shape[2], "n_outputs": int(y.max()) + 1}
    model = getattr(models, settings["class"])(**shape, **settings["arguments"]).to(device)
    weights = torch.tensor(len(train) / (shape["n_outputs"] * np.bincount(y[train]))).float()
    criterion = torch.nn.CrossEntropyLoss(
        weights.to(device), label_smoothing=recipe["label_smoothing"]
    )
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=recipe["weight_decay"])
    n_steps = recipe["max_epochs"] * math.ceil(len(train) / size)
    warmup = recipe["warmup"] * (1 - 1e-9)  # PyTorch fails on a warm-up of exactly one step.
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, recipe["lr"], n_steps, pct_start=warmup
    )

    def batches(rows: np.ndarray) -> list[np.ndarray]:
        return np.split(rows, range(size, len(rows), size))

    def forward(rows: np.ndarray) -> torch.Tensor:
        return model(torch.from_numpy(x[rows]).to(device))

    @torch.no_grad()
    def evaluate(rows: np.ndarray) -> tuple[np.ndarray, float]:
        model.eval()
        scores = torch.cat([forward(own) for own in batches(rows)]).softmax(1).cpu().numpy()
        return scores, balanced_accuracy_score(y[rows], scores.argmax(1))

    mlflow.set_tracking_uri(settings["uri"])
    order, best = np.random.default_rng(33), (-1.0, {})
    with mlflow.start_run(experiment_id=settings["experiment"], run_name=settings["name"]):
        mlflow.log_params(recipe)
        mlflow.log_dict(settings, "config.json")
        for epoch in range(recipe["max_epochs"]):
            model.train()
            total = 0.0
            for rows in batches(order.permutation(train)):
                loss = criterion(forward(rows), torch.from_numpy(y[rows]).to(device))
                optimizer.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(model.parameters(), recipe["clip_norm"])
                optimizer.step()
                schedule.step()
                total += loss.item() * len(rows)
            score = evaluate(rest["val"])[1]
            mlflow.log_metrics({"train/loss": total / len(train), "val/bal_acc": score}, epoch)
            if score > best[0]:
                best = score, {name: value.clone() for name, value in model.state_dict().items()}
        model.load_state_dict(best[1])
        scores, score = evaluate(rest["test"])
        mlflow.log_metric("test/bal_acc", score)
        with tempfile.TemporaryDirectory() as folder:
            np.savez(Path(folder, "predictions.npz"), y_true=y[rest["test"]], y_score=scores)
            mlflow.log_artifacts(folder)


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
