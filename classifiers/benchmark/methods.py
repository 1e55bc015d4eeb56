"""The methods that can be benchmarked, by name. The rivals have scikit-learn's defaults."""

import difflib
import re
from collections.abc import Iterable
from importlib import metadata
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from classifiers.bais.estimator import BAISClassifier
from classifiers.benchmark import controls
from classifiers.benchmark.foreign import catboost, import_digest, import_estimator
from classifiers.elm.estimators import ELMClassifier, GAPELMClassifier, OPELMClassifier
from classifiers.neat.estimator import NEATClassifier
from neuro.errors import InputError
from neuro.neat.config import DBM_MEANS

OURS = {"neat": NEATClassifier(), "bais": BAISClassifier(), "gap-elm": GAPELMClassifier()}
RIVALS = {
    "logistic-regression": LogisticRegression(max_iter=1000),
    "decision-tree": DecisionTreeClassifier(),
    "random-forest": RandomForestClassifier(),
    "knn": KNeighborsClassifier(),
    "svm": SVC(),
    "mlp": MLPClassifier(),
    "gradient-boosting": HistGradientBoostingClassifier(),
}
DBM_SWEEP = {"neat-no-dbm": controls.PaperNEAT(None)} | {f"neat-dbm-{f}": controls.PaperNEAT(f) for f in DBM_MEANS}
ALPHA_SWEEP = {"elm-cv": controls.SizedELM(ELMClassifier()), "op-elm-cv": controls.SizedELM(OPELMClassifier())} | {
    f"gap-elm-cv-{alpha}": controls.SizedELM(GAPELMClassifier(alpha=alpha, preset="paper"))
    for alpha in (0.96, 0.97, 0.98, 0.99, 1.0)
}
METHODS: dict[str, Any] = {
    **OURS,
    **RIVALS,
    **{f"{name}-paper": type(estimator)(preset="paper") for name, estimator in OURS.items()},
    "elm": ELMClassifier(),
    "op-elm": OPELMClassifier(),
    **DBM_SWEEP,
    "boa": controls.BOAEnsemble(preset="paper"),
    "clonal-ais": controls.ClonalEnsemble(preset="paper"),
    "random-search": controls.RandomSearchEnsemble(preset="paper"),
    "no-search": controls.UnsearchedEnsemble(preset="paper"),
    "bais-no-search": controls.UnsearchedEnsemble(),
    "bais-random-search": controls.RandomSearchEnsemble(),
    "neat-no-search": controls.UnsearchedNetwork(),
    "gap-elm-no-search": controls.UnsearchedELM(),
    **ALPHA_SWEEP,
    "mlp-40": MLPClassifier((40,), activation="tanh"),
    "rbf-40": controls.RBFNetwork(40),
}
OPTIONAL = {"catboost": catboost}  # each needs a library of its name
_SHORT_NAMES = {
    "neat": "neat-dbm",
    "logistic-regression": "logistic logreg lr",
    "decision-tree": "tree dt",
    "random-forest": "forest rf",
    "svm": "svc",
    "gradient-boosting": "boosting gb",
}


def _letters(name: str) -> str:
    return re.sub(r"[-_\s]", "", name.lower())


def find_methods(names: Iterable[str]) -> tuple[str, ...]:
    """Their names as spelt here, each once. A name may be a list with commas, and may be an import path."""
    known = {
        _letters(other): name for name in [*METHODS, *OPTIONAL] for other in (name, *_SHORT_NAMES.get(name, "").split())
    }
    asked = [part.strip() for name in names for part in name.split(",") if part.strip()]
    for name in asked or [""]:
        if ":" in name:
            import_estimator(name)
        elif _letters(name) not in known:
            close = difflib.get_close_matches(_letters(name), known, n=1)
            cure = (
                f"did you mean {known[close[0]]}?"
                if close
                else f"choose from {', '.join([*METHODS, *OPTIONAL])}, or MODULE:NAME"
            )
            if "." in name and name.rpartition(".")[2][:1].isupper():
                cure = f"an import path has a colon, as in {':'.join(name.rsplit('.', 1))}"
            raise InputError(f"unknown method {name!r:.60}; {cure}")
    return tuple(dict.fromkeys(name if ":" in name else known[_letters(name)] for name in asked))


def estimator_of(method: str) -> Any:
    if method in OPTIONAL:
        return OPTIONAL[method]()
    return METHODS[method] if method in METHODS else import_estimator(method)


def origin(method: str) -> dict[str, str]:
    """What a job's result depends on, besides our own source."""
    if method in OPTIONAL:
        OPTIONAL[method]()  # which says how to install it
        return {method: metadata.version(method)}
    return {} if method in METHODS else {"imported": import_digest(method)}
