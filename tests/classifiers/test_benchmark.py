import base64
import json
import re
import select
import socket
import subprocess
import sys
import time
from html.parser import HTMLParser
from urllib.error import URLError
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from sklearn import datasets
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from typer.testing import CliRunner

from classifiers.benchmark import sources
from classifiers.benchmark.analysis import COLUMNS, Standings
from classifiers.benchmark.jobs import _Saved, score, split
from classifiers.benchmark.methods import METHODS, find_methods
from classifiers.benchmark.protocols import PAPERS, Protocol
from classifiers.benchmark.report import findings
from classifiers.cli import app
from classifiers.table import load_dataset
from neuro.experiments.store import holds_jobs

IRIS = datasets.load_iris(as_frame=True).frame


def benchmark(*arguments, out, code=0):
    result = CliRunner().invoke(
        app, ["benchmark", "--jobs", "1", "--out", str(out), *map(str, arguments)], catch_exceptions=False
    )
    assert result.exit_code == code, result.stderr
    return result


def results(folder):
    return pd.read_csv(folder / "results.csv").drop(columns="fit_seconds")


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.lognormal(size=120).round(4), "z": rng.normal(size=120).round(4)})
    frame["kind"] = rng.choice(["a", "b", "c"], 120)
    frame["label"] = np.where(frame["x"] + frame["z"] + (frame["kind"] == "a") > rng.normal(1.5, size=120), "y", "n")
    frame.loc[::7, "x"] = np.nan
    frame.to_csv(tmp_path / "mine.csv", index=False)
    return frame


def test_it_equals_a_scikit_learn_pipeline_on_the_same_splits(table, tmp_path):
    benchmark(tmp_path / "mine.csv", "--methods", "k-NN", out=tmp_path / "out")
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    columns = make_column_transformer((numbers, ["x", "z"]), (OneHotEncoder(), ["kind"]))
    splits = StratifiedShuffleSplit(5, test_size=0.25, random_state=0)
    expected = cross_val_score(make_pipeline(columns, KNeighborsClassifier()), table, table["label"], cv=splits)
    np.testing.assert_allclose(results(tmp_path / "out")["accuracy"], expected)


def test_folds_test_every_row_once_and_never_a_class_of_one_row():
    data = load_dataset(IRIS.assign(target=[9, *IRIS["target"][1:]]))
    parts = [split(data, run, 0.1, True, 0) for run in range(10)]
    assert sorted(np.concatenate([test for _, test in parts])) == list(range(1, 150))
    assert all(sorted(np.concatenate(pair)) == list(range(150)) for pair in parts)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
# The slow ones differ from the others only in their optimiser or a number.
@pytest.mark.parametrize("method", [m for m in METHODS if not re.match(r"boa|clonal|neat-dbm-0.[^3]|gap-elm-cv-0", m)])
def test_every_method_learns_and_has_a_size(method):
    result = score(load_dataset(IRIS), method, 0, 0.25, False, 0)
    _Saved.model_validate(result)  # or a rerun would never accept it
    assert result["accuracy"] > 0.8 and result["roc_auc"] > 0.8 and result["size"] > 0
    assert result.get("members", 0) >= 13 or method not in (
        "no-search",
        "bais-no-search",
    )  # of 15, since equal trees count once


def test_the_papers_name_only_known_methods():
    assert all(find_methods(paper.methods) == paper.methods for paper in PAPERS.values())


def test_a_rerun_adds_to_the_results_and_other_settings_replace_them(table, tmp_path):
    out, mine = tmp_path / "out", tmp_path / "mine.csv"
    benchmark(mine, "--methods", "tree,svm", "--runs", 2, out=out)
    first = results(out)
    assert "4 of 6 jobs done, 4 of them" in benchmark(mine, "--methods", "tree,svm", "--runs", 3, out=out).stderr
    pd.testing.assert_frame_equal(results(out).query("run < 2").reset_index(drop=True), first)
    for change in (["--seed", 1], ["--drop", "z"], ["--target", "kind"]):
        assert "0 of 2 jobs done." in benchmark(mine, "--methods", "svm", "--runs", 2, *change, out=out).stderr
        assert len(results(out)) == 2
    table.assign(z=table["z"] * 2).to_csv(mine, index=False)
    assert "0 of 2 jobs done." in benchmark(mine, "--methods", "svm", "--runs", 2, out=out).stderr


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore:Port 8787")
@pytest.mark.slow
def test_a_cluster_gives_the_same_results(tmp_path):
    arguments = "iris", "wine", "--methods", "gap-elm,forest", "--runs", 2
    benchmark(*arguments, out=tmp_path / "here")
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        benchmark(*arguments, "--scheduler", cluster.scheduler_address, out=tmp_path / "there")
    pd.testing.assert_frame_equal(results(tmp_path / "here"), results(tmp_path / "there"))


def test_names_stay_text_in_the_report_and_in_a_spreadsheet(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    for name in ("<script>", "=1+1", r"$\x$ 表"):
        IRIS.assign(target=IRIS["target"].map({0: "<script>", 1: "=1+1", 2: "</td>"})).to_csv(folder / f"{name}.csv")
    (folder / "notes.md").write_text("not a table")
    benchmark(folder, "--methods", "tree,knn,svm", "--runs", 3, out=tmp_path / "out")
    assert set(results(tmp_path / "out")["dataset"]) == {"<script>", "'=1+1", r"$\x$ 表"}
    assert "\n=1+1" not in (tmp_path / "out/tests.csv").read_text("utf-8")
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, keys: tags.append((tag, dict(keys))), texts.append
    parser.feed((tmp_path / "out/report.html").read_text("utf-8"))
    assert {"<script>", "=1+1"} <= set(texts) and not {tag for tag, _ in tags} & {"script", "link"}
    (source,) = [keys["src"] for _, keys in tags if "src" in keys]
    assert {"<script>", r"$\x$ 表"} <= set(ElementTree.fromstring(base64.b64decode(source.split(",")[1])).itertext())


def test_a_users_own_files_are_kept_though_they_have_a_jobs_folder(tmp_path):
    (tmp_path / "jobs").mkdir()
    for name in ("jobs/train.json", "results.csv"):
        (tmp_path / name).write_text("mine")
    assert "--overwrite" in benchmark("iris", "--methods", "knn", out=tmp_path, code=2).stderr
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_results_in_the_data_folder_are_not_taken_for_data(table, tmp_path):
    for runs in (1, 2):
        benchmark(tmp_path, "--methods", "knn", "--runs", runs, "--seed", 7, out=tmp_path)
    assert results(tmp_path)[["dataset", "seed"]].to_numpy().tolist() == [["mine", 7]] * 2
    assert "from seed 7" in (tmp_path / "report.html").read_text("utf-8")


def test_a_test_part_of_one_class_is_refused(tmp_path):
    IRIS[:51].to_csv(tmp_path / "t.csv", index=False)
    assert "under two classes" in benchmark(tmp_path / "t.csv", out=tmp_path / "out", code=2).stderr


@pytest.mark.slow
def test_kill_stops_the_workers_too_and_keeps_what_is_done(tmp_path):
    arguments = "benchmark", "iris", "--methods", "forest", "--runs", "1000", "--jobs", "2", "--out", tmp_path
    with subprocess.Popen([sys.executable, "-m", "classifiers.cli", *arguments], stderr=subprocess.PIPE) as process:
        while not holds_jobs(tmp_path) and process.poll() is None:
            time.sleep(0.05)
        process.terminate()
        messages = process.communicate(timeout=60)[1]  # the pipe stays open for as long as a worker lives
    assert process.returncode == 130 and b"finished jobs are saved" in messages


def test_a_failed_job_is_reported_and_the_rest_are_kept(tmp_path):
    pd.DataFrame({"x": [0.1, 0.5, 0.2, 0.9, 0.3, 0.8], "y": list("ababab")}).to_csv(tmp_path / "tiny.csv", index=False)
    result = benchmark(
        tmp_path / "tiny.csv", "iris", "--methods", "knn,tree", "--runs", 1, out=tmp_path / "out", code=1
    )
    assert "Failed: knn on tiny, run 0" in result.stderr and len(results(tmp_path / "out")) == 3
    assert "knn on tiny, run 0" in (tmp_path / "out/report.html").read_text("utf-8")


def test_a_name_is_fetched_by_its_id_and_no_network_is_explained(tmp_path, monkeypatch):
    def fetch(data_id, **_):
        if data_id != 37:
            raise URLError("no route")
        bunch = datasets.load_iris(as_frame=True)
        bunch.data["code"], bunch.target = pd.Categorical(list("123") * 50), bunch.target.astype("category")
        return bunch

    monkeypatch.setattr(datasets, "fetch_openml", fetch)
    assert "4 columns of numbers and 1 of categories" in benchmark("Pima", "--methods", "tree", out=tmp_path).stderr
    assert "OpenML cannot be reached" in benchmark("glass", out=tmp_path, code=2).stderr


def test_a_server_that_never_answers_is_given_up_on_within_a_minute(tmp_path, monkeypatch):
    seconds = sources._SILENT_SECONDS
    monkeypatch.setattr(sources, "_SILENT_SECONDS", 0.05)
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setattr(datasets._openml, "_DATA_INFO", f"http://127.0.0.1:{server.getsockname()[1]}/{{}}")
        assert "timed out" in benchmark("glass", out=tmp_path / "out", code=2).stderr
        tries = 0
        while select.select([server], [], [], 0)[0]:
            server.accept()[0].close()
            tries += 1
    assert 0 < tries * (seconds + 1) < 60 and socket.getdefaulttimeout() is None


def test_an_input_is_never_replaced_by_the_results(tmp_path):
    benchmark("iris", "wine", "--methods", "knn,tree", out=tmp_path)
    before = (tmp_path / "results.csv").read_bytes()
    for arguments in ([tmp_path / "results.csv"], [tmp_path / "tests.csv", "--test", tmp_path / "results.csv"]):
        assert "would destroy it" in benchmark(*arguments, "--target", "method", out=tmp_path, code=2).stderr
    (tmp_path / "predictions.csv").write_text("prediction\noak\n")
    assert "could not make again" in benchmark("iris", out=tmp_path, code=2).stderr
    assert (tmp_path / "results.csv").read_bytes() == before


def test_a_damaged_job_is_run_again(tmp_path):
    arguments = "iris", "--methods", "svm", "--runs", 6
    benchmark(*arguments, out=tmp_path)
    first, files = results(tmp_path), sorted(tmp_path.glob("jobs/*.json"))
    for file, change in zip(files, [None, {"accuracy": "0.9"}, {"accuracy": None}, {"f1": 7}], strict=False):
        saved = json.loads(file.read_text())
        file.write_text(json.dumps(saved | {"result": saved["result"] | change if change else {}}))
    files[4].with_suffix(".npz").unlink()
    assert "1 of 6 jobs done, 1 of them" in benchmark(*arguments, out=tmp_path).stderr
    pd.testing.assert_frame_equal(results(tmp_path), first)


def test_a_method_that_ran_only_the_easy_splits_is_neither_bold_nor_ranked_first():
    rows = [("iris", "full", run, share) for run, share in enumerate((0.95, 0.6, 0.6))] + [("iris", "short", 0, 0.9)]
    table = pd.DataFrame(rows, columns=COLUMNS[:4]).reindex(columns=COLUMNS).assign(seed=0)
    summary, (_, accuracy, *_) = findings(Standings(table, Protocol()), {"iris": load_dataset(IRIS)})
    assert summary.index.tolist() == ["full", "short", "majority baseline"]
    assert accuracy.table.loc["iris"].tolist() == ["71.7 ± 20.2", "90.0 (n = 1)", "31.6"]  # 12 of 38 test rows
    assert accuracy.strong.loc["iris"].tolist() == [True, False, False]


def test_a_paper_takes_its_own_data_sets_from_a_folder(tmp_path):
    for name in ("Iris", "other"):
        IRIS.to_csv(tmp_path / f"{name}.csv", index=False)
    result = benchmark(tmp_path, "--paper", "bais", "--methods", "no-search", "--runs", 2, out=tmp_path / "out")
    assert "Left out, for want of their files: wine" in result.stderr
    assert results(tmp_path / "out")["dataset"].tolist() == ["iris"] * 2
    assert "does not use them: other" in result.stderr
    assert all(text in (tmp_path / "out/report.html").read_text("utf-8") for text in ("98.8", "their files: wine"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["irs"], "no such file, folder or data set"),
        (["--methods", "gapelms"], "did you mean gap-elm"),
        (["--methods", "svm", "--against", "mlp"], "not being run"),
        (["--methods", "sklearn.naive_bayes.GaussianNB"], "as in sklearn.naive_bayes:GaussianNB"),
        (["--methods", "sklearn.naive_bayes:Absent"], "cannot import"),
        (["--methods", "sklearn.linear_model:Ridge"], "not a classifier"),
        (["--methods", "sklearn.ensemble:VotingClassifier"], "cannot be made as it stands"),
        (["--methods", "sklearn.datasets:load_iris"], "has no fit and predict"),
        (["--methods", "svm", "--metric", "log-loss"], "log loss is undefined for svm"),
        (["iris", "--group", "x"], "for a table of your own"),
        (["--paper", "bais", "--order", "x"], "give only one"),
        (["iris", "--paper", "neat"], "none of these is one of the paper's"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(arguments, message, tmp_path):
    assert message in benchmark(*arguments, out=tmp_path / "out", code=2).stderr
    assert not (tmp_path / "out").exists()


def test_a_users_own_results_file_is_never_replaced(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    benchmark("iris", out=tmp_path, code=2)
    assert (tmp_path / "results.csv").read_text() == "mine"
