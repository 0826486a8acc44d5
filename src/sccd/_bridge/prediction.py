"""Held-out predictions of a node: in folds of one cohort, or on a second cohort."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.analysis import Analysis
from sccd._bridge.features import Features, validation_features
from sccd._bridge.variables import Source
from sccd._engine.factors.prediction import assign_folds, elastic_net, performance, regression
from sccd._engine.graph.blanket import markov_blanket
from sccd._runtime import listing, warn

MODELS = ("blanket", "elastic_net")


@dataclass(frozen=True)
class Trial:
    """What is the same in every fold."""

    target: str
    outcome: pd.DataFrame
    broad: pd.DataFrame
    """What the elastic net sees."""
    groups: np.ndarray | None
    seed: int

    def folds(self, n_folds: int) -> list[np.ndarray]:
        """Each fold's training rows, as a mask."""
        outcome = self.outcome.to_numpy()
        if not np.ptp(outcome):
            raise ValueError(f"The target {self.target!r} is constant, so there is nothing to predict.")
        limits = {"half of the rows": len(outcome) // 2}
        if outcome.shape[1] > 1:
            limits[f"the rarest level of {self.target!r}"] = int(outcome.sum(axis=0).min())
        if self.groups is not None:
            limits["the groups of `sample_key`"] = len(np.unique(self.groups))
        reason = min(limits, key=limits.__getitem__)
        if not isinstance(n_folds, Integral) or not 2 <= n_folds <= limits[reason]:
            raise ValueError(f"`n_folds` must be from 2 to {limits[reason]} ({reason}), but is {n_folds!r}.")
        folds = assign_folds(outcome, self.groups, n_folds, self.seed)
        masks = [folds != fold for fold in np.unique(folds)]
        if outcome.shape[1] > 1 and not all(outcome[mask].any(axis=0).all() for mask in masks):
            raise ValueError(
                f"A level of {self.target!r} occurs in too few groups of `sample_key` to be held out."
            )
        return masks

    def run_fold(self, job: tuple[Analysis, Features, np.ndarray]) -> tuple[list[str], pd.DataFrame]:
        """The blanket that the training rows give, and the predictions of the other rows."""
        analysis, nodes, training = job
        names = analysis.variables.names
        graph = analysis.on_rows(np.flatnonzero(training)).fit()
        blanket = list(names[markov_blanket(graph.marks, names.get_loc(self.target))])
        frames = self.outcome, nodes.take(blanket), self.broad
        groups = None if self.groups is None else self.groups[training]
        return blanket, self._predictions(
            [f[training] for f in frames], [f[~training] for f in frames], groups
        )

    def validate(self, validation: AnnData, source: Source, blanket: pd.DataFrame) -> pd.DataFrame:
        """Fit on all rows, and predict a second cohort from the variables that it has."""
        frames = self.outcome, blanket, self.broad
        wanted = pd.Index(np.concatenate([frame.columns.unique(0) for frame in frames])).unique()
        second = validation_features(validation, source, wanted, self.target)
        if len(missing := blanket.columns.unique(0).difference(second.names)):
            warn(f"`validation` lacks {listing(missing)}, so the blanket is tried without.")
        if len(unseen := second.take([self.target]).columns.difference(self.outcome.columns)):
            raise ValueError(
                f"{self.target!r} is coded differently in `validation`, as {listing(unseen.unique(1))} "
                f"rather than {listing(self.outcome.columns.unique(1))}."
            )
        known = [Features(frame).take(second.names) for frame in frames]
        new = [second.columns.reindex(columns=frame.columns, fill_value=0.0) for frame in known]
        return self._predictions(known, new, self.groups)

    def _predictions(
        self, known: list[pd.DataFrame], new: list[pd.DataFrame], groups: np.ndarray | None
    ) -> pd.DataFrame:
        """Both lists hold the outcome, the blanket and the broad features."""
        outcome, blanket, broad = (frame.to_numpy() for frame in known)
        by_blanket = regression(blanket, outcome, new[1].to_numpy())
        by_net = elastic_net(broad, outcome, new[2].to_numpy(), groups, self.seed)
        levels = self.outcome.columns.get_level_values(1).to_numpy(object)
        columns = {"sample": new[0].index.repeat(len(levels)), "level": np.tile(levels, len(new[0]))}
        values = new[0].to_numpy().ravel(), by_blanket.ravel(), by_net.ravel()
        return pd.DataFrame(columns | dict(zip(("observed", *MODELS), values, strict=True)))


def performance_table(predictions: pd.DataFrame) -> pd.DataFrame:
    n_levels = predictions["level"].nunique()

    def score(rows: pd.DataFrame, model: str) -> float:
        return performance(*(rows[name].to_numpy().reshape(-1, n_levels) for name in ("observed", model)))

    table = [
        {
            "cohort": cohort,
            "model": model,
            "metric": "r2" if n_levels == 1 else "auc",
            "score": score(rows, model),
            "sd": pd.Series([score(fold, model) for _, fold in rows.groupby("fold")]).std(),
            "n": len(rows) // n_levels,
        }
        for cohort, rows in predictions.groupby("cohort", sort=False)
        for model in MODELS
    ]
    return pd.DataFrame(table)


def blanket_table(in_folds: list[list[str]], stored: list[str]) -> pd.DataFrame:
    names = sorted(set(stored).union(*in_folds))
    columns = {
        "node": np.array(names, object),
        "frequency": np.array([np.mean([name in blanket for blanket in in_folds]) for name in names], float),
        "stored": np.array([name in stored for name in names], bool),
    }
    return pd.DataFrame(columns).sort_values("frequency", ascending=False, kind="stable", ignore_index=True)
