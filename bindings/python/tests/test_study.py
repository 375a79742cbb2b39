import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import survlab

FILE = """
[design]
family = "itr"
parameters = { b = [0.1, 1] }
n = [100, 200]
covariates = { z = "normal(0, 1)", "a b" = "normal(z, 1)" }
contrast = "b*`a b`"
[methods.q-learning]
"""
DESIGN = {
    "family": "itr",
    "parameters": {"b": np.array([0.1, 1])},
    "n": range(100, 300, 100),
    "covariates": {"z": "normal(0, 1)", "a b": "normal(z, 1)"},
    "contrast": "b*`a b`",
}


def test_a_dict_and_a_file_are_the_same_study_and_share_their_fits():
    Path("same.toml").write_text(FILE)
    printed = subprocess.check_output(["survlab", "run", "same.toml", "--reps=3"])
    config = {"title": "same", "design": DESIGN, "methods": {"q-learning": {}}}
    study = survlab.run_study(config, reps=3)
    assert (study.computed, study.reused) == (0, 12)
    assert str(study).splitlines()[:-2] == printed.decode().splitlines()[:-1]
    assert (study.replications.rep.dtype, study.summary.oracle.dtype) == (int, bool)

    replay = "survlab replay same.toml --scenario=2 --rep=3 --data=sample.csv"
    subprocess.check_call(replay.split())
    sample = survlab.draw_sample({"design": DESIGN}, {"b": 0.1, "n": 200}, 3)
    exported = pd.read_csv("sample.csv", dtype=object).astype(float)
    pd.testing.assert_frame_equal(sample, exported, check_exact=True)


def test_a_function_is_compared_with_a_built_in_method_in_a_shipped_study():
    def rule(data, newdata, sign):
        return {"predictions": sign * (newdata.x1 + newdata.x2)}

    label = '<b> "rule", é = 1'
    own = {"function": rule, "reference": "dr-logistic", "arguments": {"sign": 1}}
    study = survlab.run_study("case4", ["dr-logistic", {label: own}], reps=2)
    pcd = study.summary.query("measure == 'pcd'")
    assert set(pcd.method) == {"dr-logistic", label}
    assert pcd.paired_difference[pcd.method == label].notna().all()
    assert study.plot("rule-pcd")._repr_svg_().startswith("<svg")
    assert "<table" in study._repr_html_()
    assert "<b>" not in study._repr_html_()

    saved = pickle.loads(pickle.dumps(study))
    shutil.rmtree(study.out)
    assert saved.replications.rep.max() == 2


def test_a_custom_design_keeps_the_order_of_its_variables_and_may_have_a_generator():
    def generate(n, seed):
        return {"x": range(1, n + 1), "u": np.random.default_rng(seed).random(n)}

    design = {
        "family": "custom",
        "n": 5,
        "generator": {"function": generate, "timeout": 60},
        "variables": {"z": "2*x", "death": {"hazard": "0.1*z"}, "b": "death <= 5"},
        "observed": ["z", "u", "b"],
    }
    sample = survlab.draw_sample({"design": design}, rep=2)
    assert list(sample.z) == [2, 4, 6, 8, 10]
    methods = {"mine": lambda data: {"u": data.u[0]}}
    study = survlab.run_study({"design": design}, methods, 2)
    assert study.replications.estimate[1] == sample.u[0]


def test_in_a_scenario_a_dict_replaces_and_a_dotted_name_amends():
    design = {
        "family": "custom",
        "n": 50,
        "parameters": {"rate": 1},
        "variables": {"x.1": 1, "death": {"hazard": "rate*x.1", "until": 1}},
    }

    def draw(scenario, design=design):
        return survlab.draw_sample({"design": design, "scenarios": [scenario]})

    replaced = draw({"variables": {"death": {"hazard": "rate"}}})
    assert np.isfinite(replaced.death).all()
    for amended in (
        {"variables.death.hazard": "rate/2", "variables": {"x.1": 2}},
        {'variables."x.1"': 2, "parameters": pd.Series({"rate": 0.25})},
    ):
        sample = draw(amended)
        assert (sample["x.1"] == 2).all()
        assert set(np.ceil(sample.death)) == {1, np.inf}
    with pytest.raises(survlab.SurvlabError, match="`rate` is given twice"):
        draw({"parameters.rate": 2, "parameters": {"rate": 3}})

    trial = {
        "family": "custom",
        "n": 50,
        "looks": {"events": [10, 20], "efficacy": [3, 2]},
        "variables": {"entry": "uniform(0, 1)", "time": "exponential(1)", "event": 1},
    }
    assert draw({"looks": {"events": [30]}}, trial).event.sum() == 30
    assert draw({"looks.events": [10, 40]}, trial).event.sum() == 40


def test_methods_keep_their_order():
    design = {"family": "trial", "n": 40, "baseline": "exponential(1)"}
    study = survlab.run_study(
        {"design": design, "methods": [{"z": "aft"}, "cox"]}, reps=2
    )
    assert list(study.summary.method.unique()) == ["z", "cox"]


def test_mistakes_are_errors_in_the_programs_words():
    Path("late.toml").write_text(FILE + "[report]\ndigts = 2")
    mistakes = [
        ("did you mean `censoring`", {"design": {**DESIGN, "censorng": 0.2}}, {}),
        ("line 10, column 1: unknown key", "late.toml", {"methods": {"sup": {}}}),
        ("cannot read absent.toml", "absent.toml", {}),
        ("for `reps=`", "starter", {"reps": 0}),
        ("`n` has a missing value", {"design": {**DESIGN, "n": [100, None]}}, {}),
    ]
    for words, config, options in mistakes:
        with pytest.raises(survlab.SurvlabError, match=words):
            survlab.run_study(config, **options)


def test_the_package_has_the_programs_version():
    printed = subprocess.check_output(["survlab", "--version"], text=True)
    assert printed.split() == ["survlab", survlab.__version__]
