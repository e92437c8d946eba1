import numpy as np
import pandas as pd
import pytest

from evofeat import load
from tests.equations.tasks import TASKS, clinic, outputs, quick, target
from tests.test_saving import rewrite

X, SIGNAL = clinic(300)


def saved(task, folder):
    model = quick(task, seed_formulas=["dose * change"])
    model.fit(X, pd.Series(target(task, SIGNAL), name="it's")).save(folder / "model")
    return model, folder / "model"


@pytest.mark.parametrize("task", TASKS)
def test_a_loaded_model_is_whole_and_keeps_its_choice(task, tmp_path):
    model, path = saved(task, tmp_path)
    model.choose(2).save(path)
    loaded = load(path)
    assert loaded.get_params() == model.get_params()
    for name in ("frontier_", "formulas_", "history_"):
        assert getattr(loaded, name).equals(getattr(model, name))
    assert loaded.export() == model.export()
    assert np.array_equal(outputs(loaded.choose(3), X), outputs(model.choose(3), X))


def first_input(description):
    part = description["frontier"][-1]["lines"][0][1][0][1]
    while isinstance(part, list):
        part = next(operand for operand in part[1:] if not isinstance(operand, float))
    return part


@pytest.mark.parametrize(
    ("task", "spoil"),
    [
        ("number", lambda d: d.update(chosen=99)),
        ("number", lambda d: d.update(frontier=[])),
        ("number", lambda d: d["frontier"][0]["lines"].clear()),
        ("number", lambda d: d["frontier"][0].update(lines=[[float("nan"), []]])),
        ("number", lambda d: d["regression"].update(low=1e9)),
        ("number", lambda d: d["regression"].update(high="9")),
        ("number", lambda d: d["regression"].update(log=True)),
        ("number", lambda d: first_input(d).update(column="nope")),
        ("number", lambda d: first_input(d).update(arguments=[])),
        ("number", lambda d: first_input(d).update(parser="eval")),
        ("two classes", lambda d: d["classes"].append("may")),
        ("two classes", lambda d: d.update(classes=["no", "no"])),
        ("three classes", lambda d: d["classes"].pop()),
        ("three classes", lambda d: d.pop("target")),
    ],
)
def test_inconsistent_content_does_not_load(task, spoil, tmp_path):
    def change(description):
        spoil(description)
        return description

    path = saved(task, tmp_path)[1]
    rewrite(path, "model.json", change)
    with pytest.raises(ValueError, match="damaged"):
        load(path)


def test_a_cut_or_edited_file_does_not_load(tmp_path):
    path = saved("number", tmp_path)[1]
    path.with_name("cut").write_bytes(path.read_bytes()[:-30])
    rewrite(path, "model.json", lambda description: description | {"chosen": 0}, checksums=False)
    for damaged in path, path.with_name("cut"):
        with pytest.raises(ValueError, match="damaged"):
            load(damaged)
