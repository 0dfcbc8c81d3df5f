"""numpydoc's linter on all that a user can reach. pytest itself runs the docstrings' examples."""

import inspect
import pkgutil
from importlib import import_module

import pytest
from numpydoc.docscrape import NumpyDocString, get_doc_object
from numpydoc.validate import validate

import concordant as cd
from concordant import dropin
from concordant.storage import lazy

# The codes are numpydoc's.
PRESENT = {"GL08", "SS01", "SS03", "SS06"}
COMPLETE = PRESENT | {"GL06", "GL07", "PR01", "PR02", "PR10", "RT01"}
WITHOUT_A_METHOD = {"auc_breakdown", "evaluate", "grouped_auc", "plot", "plot_forest"}

EXPORTED = {name: getattr(cd, name) for name in cd.__all__}
CLASSES = {name: value for name, value in EXPORTED.items() if inspect.isclass(value)}
FUNCTIONS = {name: value for name, value in EXPORTED.items() if name not in CLASSES}
DROP_INS = {
    f"{module.name}.{name}": value
    for module in pkgutil.iter_modules(dropin.__path__)
    if module.name != "arguments"
    for name, value in vars(import_module(f"concordant.dropin.{module.name}")).items()
    if inspect.isfunction(value) and value.__module__.endswith(module.name) and name[0] != "_"
}
MEMBERS = {
    f"{base.__name__}.{name}": value
    for kind in CLASSES.values()
    for base in kind.__mro__
    if base.__module__.startswith("concordant")
    for name, value in vars(base).items()
    if name[0] != "_" and (inspect.isfunction(value) or isinstance(value, property | lazy))
}


def faults(value, codes):
    value = getattr(value, "fget", getattr(value, "compute", value))
    return [text for code, text in validate(get_doc_object(value))["errors"] if code in codes]


@pytest.mark.parametrize("name", FUNCTIONS | DROP_INS)
def test_a_function_has_parameters_returns_an_example_and_its_source(name):
    function = (FUNCTIONS | DROP_INS)[name]
    assert faults(function, COMPLETE | {"EX01"}) == []
    if name in FUNCTIONS.keys() - WITHOUT_A_METHOD:
        assert NumpyDocString(inspect.getdoc(function))["References"]


@pytest.mark.parametrize("name", MEMBERS)
def test_a_method_or_property_says_what_it_takes_and_gives(name):
    member = MEMBERS[name]
    takes_arguments = inspect.isfunction(member) and len(inspect.signature(member).parameters) > 1
    assert faults(member, COMPLETE if takes_arguments else PRESENT) == []


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_describes_each_public_field(name):
    kind = CLASSES[name]
    assert faults(kind, PRESENT | {"GL06", "GL07"}) == []
    listed = NumpyDocString(inspect.getdoc(kind))["Attributes"]
    described = {word.strip() for entry in listed for word in entry.name.split(",")}
    assert {field for field in inspect.get_annotations(kind) if field[0] != "_"} <= described
