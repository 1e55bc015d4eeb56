"""A classifier's answers for some rows, and the five ways to score them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from classifiers.common.base import Classifier

Labels = NDArray[np.intp]


class Answers(NamedTuple):
    predicted: Labels
    scores: NDArray[np.float64] | None = None  # (rows, classes): higher is likelier
    probabilities: bool = False  # whether the scores are

    def take(self, rows: np.ndarray) -> "Answers":
        return Answers(self.predicted[rows], None if self.scores is None else self.scores[rows], self.probabilities)


def answer(estimator: Any, X: NDArray[np.float64], n_classes: int) -> Answers:
    """With a score for each of the table's classes, though the training rows may have lacked some."""
    probabilities = hasattr(estimator, "predict_proba")
    if not probabilities and not hasattr(estimator, "decision_function"):
        return Answers(np.asarray(estimator.predict(X), np.intp))
    known = np.asarray(estimator.predict_proba(X) if probabilities else estimator.decision_function(X))
    if not np.isfinite(known).all():
        raise ValueError("its probabilities or scores are not all finite")
    scores = np.full((len(X), n_classes), 0.0 if probabilities else -np.abs(known).max() - 1, np.float64)
    scores[:, estimator.classes_] = known if known.ndim == 2 else np.column_stack([-known, known])
    predicted = scores.argmax(axis=1) if isinstance(estimator, Classifier) else estimator.predict(X)
    return Answers(np.asarray(predicted, np.intp), scores, probabilities)


def baseline(training: Labels, n_rows: int, n_classes: int) -> Answers:
    """Always the largest class of the training rows, with their class shares as the probabilities."""
    shares = np.bincount(training, minlength=n_classes) / len(training)
    return Answers(np.full(n_rows, shares.argmax()), np.tile(shares, (n_rows, 1)), probabilities=True)


def _accuracy(truth: Labels, answers: Answers) -> float:
    return metrics.accuracy_score(truth, answers.predicted)


def _balanced_accuracy(truth: Labels, answers: Answers) -> float:
    return metrics.recall_score(truth, answers.predicted, labels=np.unique(truth), average="macro")


def _f1(truth: Labels, answers: Answers) -> float:
    return metrics.f1_score(truth, answers.predicted, average="macro", zero_division=0)


def _roc_auc(truth: Labels, answers: Answers) -> float | None:
    if answers.scores is None:
        return None
    classes = [1] if answers.scores.shape[1] == 2 else np.unique(truth)
    return np.mean([metrics.roc_auc_score(truth == label, answers.scores[:, label]) for label in classes])


def _log_loss(truth: Labels, answers: Answers) -> float | None:
    if answers.scores is None or not answers.probabilities:
        return None
    return -np.log(answers.scores[np.arange(len(truth)), truth].clip(np.finfo(float).eps)).mean()


class Metric(NamedTuple):
    name: str  # as an option spells it
    title: str
    function: Callable[[Labels, Answers], float | None]
    percent: bool = False
    two_classes: bool = True  # whether the test rows must hold so many
    needs: tuple[str, ...] = ("predict",)  # an estimator must have one of these
    sign: int = 1  # -1 where lower is better

    @property
    def column(self) -> str:
        return self.name.replace("-", "_")

    @property
    def heading(self) -> str:
        return self.title + " (%)" * self.percent

    @property
    def scale(self) -> int:
        return 100 if self.percent else 1

    def text(self, value: float) -> str:
        return f"{value:.1%}" if self.percent else f"{value:.3f}"

    def suits(self, estimator: Any) -> bool:
        return any(hasattr(estimator, name) for name in self.needs)

    def fault(self, training: Labels, truth: Labels, classes: tuple[str, ...]) -> str | None:
        """Why it is undefined for a split with these labels, if it is."""
        if self.two_classes and np.ptp(truth) == 0:
            return f"every test row is of the class {classes[truth[0]]!r:.60}"
        if self.function is _log_loss and len(unseen := np.setdiff1d(truth, training)):
            return f"the class {classes[unseen[0]]!r:.60} is tested, and no training row has it"
        return None

    def __call__(self, truth: Labels, answers: Answers) -> float | None:
        value = None if self.two_classes and np.ptp(truth) == 0 else self.function(truth, answers)
        return None if value is None else float(value)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", _accuracy, percent=True, two_classes=False),
        Metric("balanced-accuracy", "balanced accuracy", _balanced_accuracy, percent=True),
        Metric("f1", "F1", _f1),
        Metric("roc-auc", "ROC AUC", _roc_auc, needs=("predict_proba", "decision_function")),
        Metric("log-loss", "log loss", _log_loss, two_classes=False, needs=("predict_proba",), sign=-1),
    )
}
ACCURACY = METRICS["accuracy"]


def all_scores(training: Labels, truth: Labels, answers: Answers, classes: tuple[str, ...]) -> dict[str, float | None]:
    """By the metric's column. None is undefined."""
    return {
        metric.column: None if metric.fault(training, truth, classes) else metric(truth, answers)
        for metric in METRICS.values()
    }
