"""What a fault costs a model: when it is served, when it is trained on, and both. Needs scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from dbt_airlock.errors import AirlockError
from dbt_airlock.evidence.faults import Fault
from dbt_airlock.evidence.limits import block_length
from dbt_airlock.evidence.tables import baseline_of, trusted_rows
from dbt_airlock.read.cells import NUMERIC, TEMPORAL
from dbt_airlock.run.plan import Node
from dbt_airlock.run.sandbox import Sandbox
from dbt_airlock.run.saved import BATCH, ROW, Saved, as_table
from dbt_airlock.sql import identifier, literals
from dbt_airlock.terminal import progress

RESAMPLES = 1000
MOST_CATEGORIES = 250
TRUTH = "_airlock_truth"

Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Task:
    sandbox: Sandbox
    target: str
    features: Sequence[str]
    kinds: dict[str, str]
    categories: dict[str, list[str]]
    """As in the clean training rows. Any other value counts as missing."""
    is_classification: bool

    def fit(self, query: str) -> Any:
        label = identifier(self.target)
        features, target, _ = self._read(f"select * from ({query}) where {label} is not null", label)
        if not len(target):
            raise AirlockError(f"no row to train on has a value of {self.target}")
        kind = HistGradientBoostingClassifier if self.is_classification else HistGradientBoostingRegressor
        estimator = kind(
            random_state=0,
            early_stopping=False,
            categorical_features=[name in self.categories for name in self.features],
        )
        return estimator.fit(features, target)

    def losses(self, fitted: Any, query: str, batches: Sequence[str]) -> Numbers:
        """For each batch, the summed loss and the number of rows. A fault never touches the truth."""
        features, truth, names = self._read(f"select * from ({query}) where {TRUTH} is not null", TRUTH)
        if not len(truth):
            return np.zeros((len(batches), 2))
        if self.is_classification:
            is_true = truth[:, None] == fitted.classes_[None, :]
            loss = -np.log(np.clip((fitted.predict_proba(features) * is_true).sum(axis=1), 1e-15, 1))
        else:
            loss = np.abs(fitted.predict(features) - truth)
        index = np.searchsorted(np.array(batches), names.astype(str))
        return np.column_stack([np.bincount(index, weights, len(batches)) for weights in (loss, np.ones_like(loss))])

    def _read(self, query: str, target: str) -> tuple[Numbers, Any, Any]:
        def as_number(name: str) -> str:
            value = identifier(name)
            if name in self.categories:
                value = f"list_position([{literals(self.categories[name])}]::varchar[], cast({value} as varchar)) - 1"
            return f"coalesce(cast({f'epoch({value})' if self.kinds[name] in TEMPORAL else value} as double), 'nan')"

        label = f"cast({target} as {'varchar' if self.is_classification else 'double'})"
        columns = ", ".join(
            f"{value} as c{i}" for i, value in enumerate([*map(as_number, self.features), label, BATCH])
        )
        *features, truth, batches = (
            self.sandbox.connection.execute(f"select {columns} from ({query}) order by {ROW}").fetchnumpy().values()
        )
        return np.column_stack(features), np.asarray(truth), np.asarray(batches)


def model_costs(sandbox: Sandbox, table: Node, judged: Saved, faults: Sequence[Fault]) -> dict[str, Any]:
    task, training = _task(sandbox, table, judged)
    served = sandbox.save(as_table(f"select *, {identifier(task.target)} as {TRUTH} from {judged.table}"))
    batches = sandbox.batches_of(served)
    progress("Model with no fault")
    clean_model = task.fit(f"from {training.table}")
    clean = task.losses(clean_model, f"from {served.table}", batches)
    costs = {}
    for fault in faults:
        progress(f"Model with {fault.name}")
        faulty_model = task.fit(fault.query(training))
        costs[fault.name] = {
            "served": _cost(task.losses(clean_model, fault.query(served), batches), clean),
            "trained": _cost(task.losses(faulty_model, f"from {served.table}", batches), clean),
            "both": _cost(task.losses(faulty_model, fault.query(served), batches), clean),
        }
    metric = "log_loss" if task.is_classification else "mae"
    return {"target": task.target, "metric": metric, "clean": float(_mean(clean)), "faults": costs}


def _task(sandbox: Sandbox, table: Node, judged: Saved) -> tuple[Task, Saved]:
    match table.settings["model"]:
        case {"target": str(target), "features": [_, *_] as features, **rest} if set(rest) <= {"train_on"}:
            target, features = judged.named(target), [judged.named(name) for name in features]
        case _:
            raise AirlockError("meta.airlock.model takes `target`, a list of `features` and perhaps `train_on`")
    if "train_on" in rest:
        if str(rest["train_on"]) not in (node.name for node in sandbox.plan.nodes.values()):
            raise AirlockError(f"train_on names {rest['train_on']}, which is not a table of this dataset")
        training = sandbox.saved(sandbox.plan.named(str(rest["train_on"])))
    elif baseline := baseline_of(sandbox.plan, table):
        training = trusted_rows(sandbox, baseline)
    else:
        raise AirlockError("the dataset has no baseline to train on. Name a table: meta.airlock.model.train_on.")
    classes = sandbox.value(f"select count(distinct {identifier(target)}) from {training.table}")
    kinds = {name: judged.kind(name) for name in features}
    labels = [name for name in features if kinds[name] not in NUMERIC + TEMPORAL]
    categories = {name: _categories(sandbox, training, name) for name in labels}
    is_classification = judged.kind(target) not in NUMERIC or classes <= 2
    return Task(sandbox, target, features, kinds, categories, is_classification), training


def _categories(sandbox: Sandbox, training: Saved, name: str) -> list[str]:
    values = f"select cast({identifier(name)} as varchar) as v from {training.table} where v is not null"
    return sorted(sandbox.values(f"{values} group by 1 order by count(*) desc, 1 limit {MOST_CATEGORIES}"))


def _mean(losses: Numbers) -> Numbers:
    totals = losses.sum(axis=-2)
    mean: Numbers = totals[..., 0] / np.maximum(totals[..., 1], 1)
    return mean


def _cost(faulty: Numbers, clean: Numbers) -> dict[str, Any]:
    """The loss, and a 95% interval of its change. Runs of batches are drawn whole, since neighbours are alike."""
    count = len(clean)
    length = block_length(count)
    starts = np.random.default_rng(0).integers(0, count, (RESAMPLES, -(-count // length)))
    drawn = ((starts[:, :, None] + np.arange(length)) % count).reshape(RESAMPLES, -1)[:, :count]
    changes = _mean(faulty[drawn]) - _mean(clean[drawn])
    interval = np.percentile(changes, [2.5, 97.5]).tolist() if count > 1 else None
    return {"loss": float(_mean(faulty)), "change": float(_mean(faulty) - _mean(clean)), "interval": interval}
