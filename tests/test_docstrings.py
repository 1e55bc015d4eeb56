"""Every public name has a numpydoc docstring that matches its signature, and examples that run."""

import dataclasses
import doctest
import importlib.util
import inspect

import pytest
from numpydoc.docscrape import NumpyDocString

PACKAGES = ("classifiers", "neuro", "rip_env")
MODULES = [
    *PACKAGES,
    "classifiers.table",
    *(f"neuro.{name}" for name in ("neat", "bais", "ga", "clonal", "cma")),
    *(f"rip_env.{name}" for name in ("plots", "env", "vector")),
    *["rip_env.sb3"] * bool(importlib.util.find_spec("stable_baselines3")),
]
NAMES = [f"{module}.{name}" for module in MODULES for name in getattr(importlib.import_module(module), "__all__", ())]
WITH_EXAMPLES = [
    *(f"classifiers.{kind}Classifier" for kind in ("NEAT", "BAIS", "ELM", "OPELM", "GAPELM")),
    *(f"classifiers.table.{name}" for name in ("TableModel", "load_dataset")),
    *(f"neuro.{name}" for name in ("Loop", "neat.NEAT", "bais.BAIS", "ga.GA", "clonal.Clonal", "cma.CMA")),
    *(f"rip_env.{name}" for name in ("Agent", "Controller", "compare", "evaluate", "evolve_controller", "simulate")),
    "rip_env.env.RotaryPendulumEnv",
    "rip_env.vector.RotaryPendulumVectorEnv",
]


def find(name):
    module, _, attribute = name.rpartition(".")
    return getattr(importlib.import_module(module), attribute)


def methods(item):
    """A class's public methods by name, with those that it inherits from classes of ours."""
    members = inspect.getmembers(item, inspect.isroutine) if inspect.isclass(item) else []
    return {
        name: method
        for name, method in members
        if not name.startswith("_") and (getattr(method, "__module__", None) or "").startswith(PACKAGES)
    }


def parameters(item):
    if inspect.isclass(item) and (getattr(item, "_is_protocol", False) or issubclass(item, Exception)):
        return []
    return [name for name in inspect.signature(item).parameters if name != "self"]


def entries(docstring, *sections):
    """The names that those sections list. One entry may describe several, as in `x, y : float`."""
    listed = [entry for section in sections for entry in docstring[section]]
    assert all(entry.desc for entry in listed), "an entry has no description"
    return [name.strip(" *\\") for entry in listed for name in entry.name.split(",")]


def check(item):
    docstring = NumpyDocString(inspect.cleandoc(item.__doc__ or ""))
    generated = (item.__doc__ or "").startswith(f"{item.__name__}(")  # by dataclasses, for a class that has none
    assert any(docstring["Summary"]) and not generated, f"{item.__name__} has no summary"
    if inspect.ismodule(item):
        return
    documented = entries(docstring, "Parameters", "Other Parameters")
    if dataclasses.is_dataclass(item) and not documented:  # a result, which users read and do not construct
        properties = set(dir(item)) - set(parameters(item))
        documented = [name for name in entries(docstring, "Attributes") if name not in properties]
    assert sorted(documented) == sorted(parameters(item)), f"{item.__name__} documents other parameters than it has"


@pytest.mark.parametrize("module", MODULES)
def test_a_public_module_lists_its_names(module):
    assert importlib.import_module(module).__all__


@pytest.mark.parametrize("name", NAMES)
def test_it_has_a_summary_and_documents_exactly_its_parameters(name):
    item = find(name)
    if callable(item) or inspect.ismodule(item):  # a constant has no docstring of its own
        check(item)


@pytest.mark.parametrize("name", [name for name in NAMES if not name.startswith("rip_env")])
def test_so_do_the_methods_of_optimisers_and_classifiers(name):
    for method in methods(find(name)).values():
        check(method)


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_a_main_name_has_an_example(name):
    assert ">>>" in "".join(NumpyDocString(inspect.getdoc(find(name)))["Examples"])


@pytest.mark.parametrize("name", NAMES)
def test_its_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    item, report = find(name), []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for title, part in {name: item, **methods(item)}.items():
        runner.run(doctest.DocTestParser().get_doctest(part.__doc__ or "", {}, title, None, 0), out=report.append)
    assert not runner.failures, "".join(report)
