"""What a benchmark runs, and the three papers' experiments."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from classifiers.benchmark.methods import ALPHA_SWEEP, DBM_SWEEP, OURS, RIVALS, estimator_of, find_methods
from classifiers.table.metrics import ACCURACY, Metric
from neuro.errors import InputError


@dataclass(frozen=True)
class Protocol:
    title: str = "Classifier benchmark"
    datasets: tuple[str, ...] = ("iris", "wine", "wdbc")
    methods: tuple[str, ...] = (*OURS, *RIVALS)
    runs: int = 5
    test_share: float = 0.25
    folds: bool = False  # the runs are folds of a cross-validation, rather than shuffled splits
    against: str | None = None  # the method that every other is tested against; None tests all pairs
    mann_whitney: bool = False  # on each data set, in place of the t-test
    fewer_runs: Mapping[str, int] = field(default_factory=dict)  # by data set
    slow_methods: tuple[str, ...] = ()
    slow_runs: Mapping[str, int] = field(default_factory=dict)  # theirs, by data set
    published: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by column and data set
    metric: Metric = ACCURACY
    balance: bool = False
    unsuited: tuple[str, ...] = ()  # the usual methods that were left out, as they cannot give the metric

    def runs_of(self, dataset: str, method: str) -> int:
        return (self.slow_runs if method in self.slow_methods else self.fewer_runs).get(dataset, self.runs)

    def most_runs(self, dataset: str) -> int:
        return max(self.runs_of(dataset, method) for method in self.methods)


# Castro and Von Zuben, IEEE TNN 22(2), 2011, Tables V to VII.
_BAIS_COLUMNS = ("BAIS accuracy", "BAIS members", "BAIS diversity", "BOA accuracy", "AIS accuracy")
_BAIS_TABLE = {
    "iris": (98.8, 6.4, 0.19, 97.9, 97.5),
    "wine": (99.3, 5.9, 0.16, 98.2, 98.6),
    "wdbc": (98.7, 3.4, 0.08, 98.1, 97.7),
    "vote": (97.2, 7.7, 0.33, 93.7, 95.9),
    "card": (87.6, 11.6, 0.31, 84.5, 87.2),
    "pima": (81.8, 7.3, 0.29, 78.4, 79.2),
    "bupa": (76.2, 9.7, 0.28, 74.4, 75.3),
    "sonar": (86.4, 12.8, 0.35, 84.9, 85.7),
    "ionosphere": (97.1, 10.7, 0.24, 94.9, 95.6),
    "hepatitis": (84.1, 6.9, 0.26, 81.8, 82.8),
    "glass": (73.6, 10.8, 0.26, 71.9, 70.3),
    "vehicle": (81.3, 8.2, 0.32, 79.2, 80.8),
    "soybean": (96.9, 7.7, 0.37, 95.3, 94.7),
    "segment": (97.8, 6.8, 0.22, 96.9, 97.6),
    "satellite": (89.7, 14.5, 0.29, 88.9, 87.4),
    "letter": (81.5, 13.6, 0.34, 78.1, 80.0),
}

PAPERS = {
    "neat": Protocol(
        "NEAT against NEAT-DBM",
        ("australian", "german", "segment", "phoneme", "page-blocks", "twonorm"),
        (*DBM_SWEEP, *RIVALS),
        runs=10,
        test_share=0.1,
        folds=True,
        against="neat-no-dbm",
        mann_whitney=True,
    ),
    "bais": Protocol(
        "BAIS against other searches",
        tuple(_BAIS_TABLE),
        ("bais-paper", "boa", "clonal-ais", "random-search", "no-search"),
        runs=30,
        against="bais-paper",
        fewer_runs={"soybean": 10, "segment": 10, "satellite": 10, "letter": 2},
        slow_methods=("boa", "clonal-ais"),
        slow_runs=dict.fromkeys(_BAIS_TABLE, 5) | dict.fromkeys(("soybean", "segment", "satellite", "letter"), 1),
        published={name: {key: row[i] for key, row in _BAIS_TABLE.items()} for i, name in enumerate(_BAIS_COLUMNS)},
    ),
    "gap-elm": Protocol(
        "GAP-ELM against other networks",
        ("banana", "breast-w", "haberman", "hiv", "pima", "ripley", "adult"),
        (*ALPHA_SWEEP, "elm", "op-elm", "gap-elm-paper", "gap-elm", "mlp-40", "rbf-40"),
        runs=30,
        test_share=0.2,
        fewer_runs={"adult": 3},
    ),
}


def choose_protocol(
    paper: str | None,
    methods: list[str] | None,
    runs: int | None,
    against: str | None,
    metric: Metric = ACCURACY,
    balance: bool = False,
) -> Protocol:
    """The default protocol or a paper's, with whatever else is given in place of its settings."""
    protocol = PAPERS[paper] if paper else Protocol()
    names = find_methods(methods) if methods else protocol.methods
    unsuited = tuple(name for name in names if not metric.suits(estimator_of(name)))
    if unsuited and methods:
        raise InputError(
            f"{metric.title} is undefined for {', '.join(unsuited)}, which gives no probabilities; leave it out of "
            "--methods, or choose another --metric"
        )
    names = tuple(name for name in names if name not in unsuited)
    protocol = replace(protocol, metric=metric, balance=balance, unsuited=unsuited)
    reference = find_methods([against])[0] if against else protocol.against
    if against and reference not in names:
        raise InputError(f"--against is {against}, which is not being run; add it to --methods")
    protocol = replace(protocol, methods=names, against=reference if reference in names else None)
    return replace(protocol, runs=runs, fewer_runs={}, slow_runs={}) if runs else protocol
