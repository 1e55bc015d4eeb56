"""Data sets from files, from folders, and by name."""

import re
import socket
import warnings
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from gzip import BadGzipFile
from http.client import HTTPException, IncompleteRead
from json import JSONDecodeError
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

from sklearn import datasets

from classifiers.table import Columns, Dataset, Reading, load_dataset
from classifiers.table.testfile import with_test_rows
from neuro.errors import InputError
from neuro.experiments.command import Experiment

BUNDLED = {
    "iris": datasets.load_iris,
    "wine": datasets.load_wine,
    "wdbc": datasets.load_breast_cancer,
    "breast-cancer": datasets.load_breast_cancer,
    "digits": datasets.load_digits,
}
OPENML = {
    **{"adult": 1590, "australian": 40981, "banana": 1460, "breast-w": 15, "bupa": 8, "card": 29, "german": 31},
    **{"glass": 41, "haberman": 43, "hepatitis": 55, "ionosphere": 59, "letter": 6, "magic": 1120, "page-blocks": 30},
    **{"phoneme": 1489, "pima": 37, "ring": 1496, "satellite": 182, "segment": 36, "sonar": 40, "soybean": 42},
    **{"twonorm": 1507, "vehicle": 54, "vote": 56},
}
BENCHMARK = Experiment("benchmark", "dataset", ("results.csv", "tests.csv", "predictions.csv"))
_SILENT_SECONDS = 12  # scikit-learn asks four times before it gives up
_TARGETS = {8: "selector"}  # the customary one
_TABLE = re.compile(r"([^.~].*?)\.(?:csv|tsv|xlsx|parquet|arff|dat)(?:\.gz)?", re.IGNORECASE)  # no hidden or lock file
Sources = dict[str, Path | str]  # a file, or a name to fetch, by the data set's name


def find_sources(arguments: Sequence[str]) -> Sources:
    """A file or folder comes before a data set of its name."""
    found: list[Path | str] = []
    for argument in arguments:
        path, name = Path(argument), argument.strip().lower().replace("_", "-")
        if argument and path.is_dir():
            files = (file for file in path.iterdir() if file.is_file() and not BENCHMARK.wrote(file))
            tables = sorted(file for file in files if _TABLE.fullmatch(file.name))
            if not tables:
                raise InputError(
                    f"{path}: there is no table in this folder; give one with CSV, TSV, xlsx or ARFF files"
                )
            found += tables
        elif argument and path.exists():
            found.append(path)
        elif name in BUNDLED or name in OPENML or re.fullmatch(r"openml:[1-9]\d*", name):
            found.append(name)
        else:
            raise InputError(
                f"{argument}: no such file, folder or data set. The names are "
                f"{', '.join(sorted([*BUNDLED, *OPENML]))}, and openml:ID"
            )
    unique = {source.resolve() if isinstance(source, Path) else source: source for source in found}.values()
    counts = Counter(map(_short_name, unique))
    named = {_short_name(source) if counts[_short_name(source)] == 1 else str(source): source for source in unique}
    return {name if name.isprintable() else repr(name): source for name, source in named.items()}


def choose_sources(sources: Sources, names: Sequence[str]) -> Sources:
    """Those of a paper that are among `sources`; with none, all that can be had by name."""
    if not sources:
        return {name: name for name in names if name in BUNDLED or name in OPENML}
    given = {name.lower(): source for name, source in sources.items()}
    if not set(given) & set(names):
        raise InputError(
            f"none of these is one of the paper's data sets; name the files after them: {', '.join(names)}"
        )
    return {name: given[name] for name in names if name in given}


def check_out(out: Path, sources: Sources, test: Path | None, overwrite: bool) -> None:
    BENCHMARK.check_folder(out, [file for file in (*sources.values(), test) if isinstance(file, Path)], overwrite)


def load_sources(
    sources: Sources,
    columns: Columns,
    reading: Reading,
    on_load: Callable[[str, Dataset], object],
    test: Path | None = None,
) -> dict[str, Dataset]:
    """All of them before any work, so that one message lists every bad table."""
    named = [source for source in sources.values() if isinstance(source, str)]
    if named and (test or columns.group is not None or columns.order is not None):
        raise InputError(f"{named[0]}: --group, --order and --test are for a table of your own; give its file")
    if test and len(sources) > 1:
        raise InputError(f"--test goes with one table, and there are {len(sources)}; give the one that it belongs to")
    loaded, problems = {}, []
    for name, source in sources.items():
        try:
            data = load_source(source, columns, reading)
            loaded[name] = with_test_rows(data, test, columns, reading) if test else data
        except InputError as problem:
            problems.append(str(problem))
            if isinstance(source, str):  # without a network, the rest would fail alike
                break
        else:
            on_load(name, loaded[name])
    if problems:
        raise InputError("\n".join(problems))
    return loaded


def load_source(source: Path | str, columns: Columns, reading: Reading) -> Dataset:
    """`columns` and `reading` are for files."""
    if isinstance(source, Path):
        return load_dataset(source, columns, reading)
    bunch = BUNDLED[source](as_frame=True) if source in BUNDLED else _fetch(source)
    if getattr(bunch.target, "ndim", 0) != 1:
        raise InputError(f"{source}: it has no single target column; download it, and give the file with --target")
    frame = bunch.data.assign(**{bunch.target.name: bunch.target})
    try:
        return load_dataset(frame, Columns(bunch.target.name, categorical=list(frame.select_dtypes("category"))))
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _short_name(source: Path | str) -> str:
    if isinstance(source, str):
        return source
    return match[1] if (match := _TABLE.fullmatch(source.name)) else source.stem


def _fetch(name: str) -> Any:
    number = OPENML.get(name) or int(name.removeprefix("openml:"))
    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(_SILENT_SECONDS)  # fetch_openml takes no timeout
    try:
        target = _TARGETS.get(number, "default-target")
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "A network error", UserWarning)  # or it would ask twice as often
            warnings.filterwarnings("ignore", "Invalid cache")
            return datasets.fetch_openml(data_id=number, target_column=target, as_frame=True, n_retries=1)
    except (OSError, HTTPException, UserWarning, EOFError, zlib.error, JSONDecodeError) as error:
        cause = error.__context__ if isinstance(error, UserWarning) else error
        if isinstance(cause, HTTPError):
            cure = "check its number" if cause.code == 404 else "try again later"
            raise InputError(f"{name}: OpenML answered {cause.code} ({cause.reason}); {cure}, or give a file") from None
        if isinstance(cause, IncompleteRead | EOFError | zlib.error | JSONDecodeError | BadGzipFile):
            raise InputError(f"{name}: OpenML's reply was cut short or damaged; try again, or give a file") from None
        raise InputError(
            f"{name}: it is not in scikit-learn's cache, and OpenML cannot be reached ({cause}). Connect to the "
            f"network, give the data as a file, or use one that works offline: {', '.join(BUNDLED)}"
        ) from None
    except (ValueError, KeyError) as error:
        raise InputError(
            f"{name}: OpenML's data set {number} cannot be used ({error}); give the data as a file"
        ) from None
    finally:
        socket.setdefaulttimeout(before)
