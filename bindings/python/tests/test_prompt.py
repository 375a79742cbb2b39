import inspect
import random
import re
import shutil
import subprocess
import sys
import textwrap
import traceback
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import survlab

DESIGN = {"family": "trial", "n": [20, 30], "baseline": "exponential(1)", "horizon": 1}
CONFIG = {"design": DESIGN}


def test_the_example_in_the_packages_help_runs_and_saves_a_pdf():
    lines = [line for line in survlab.__doc__.splitlines() if line.startswith("    ")]
    code = textwrap.dedent("\n".join(lines))
    said = subprocess.run(
        [sys.executable, "-c", code], check=False, capture_output=True, text=True
    )
    assert said.returncode == 0, said.stderr
    assert f"The new folder {Path.cwd() / 'results' / 'rates'} holds" in said.stderr
    assert Path("power.pdf").read_bytes().startswith(b"%PDF")


def test_replay_raises_the_first_failure_here_with_the_workers_numbers():
    def draws(data, horizon, count):
        if len(data) == 30 and random.random() < 0.5:
            raise ValueError(f"unlucky {random.random()}")
        return {"a": np.random.random(count).sum() + data.time[0] + horizon}

    mine = {"function": draws, "arguments": {"count": 2}}
    methods = ["cox", {"other": lambda data: {"a": 0}, "mine": mine}]
    study = survlab.run_study(CONFIG, methods, 8, seed=5, threads=1)
    rows = study.replications.query("method == 'mine'")
    state = random.getstate()
    with pytest.raises(ValueError, match="unlucky") as caught:
        survlab.replay(study)
    assert str(caught.value) in rows.message.dropna().iloc[0]
    assert traceback.extract_tb(caught.tb)[-1].name == "draws"
    assert random.getstate() == state
    assert survlab.replay(study, "mine", {"n": 20}, 3) == {"a": rows.estimate.iloc[2]}
    assert survlab.replay(study, function=lambda data, count: len(data)) == 30
    assert "log_hr:treatment" in str(survlab.replay(study, "cox", 1, 1))
    assert not re.search("f_[0-9a-f]{8}|survlab_session", study.html)


def test_replay_gives_a_cohorts_categories_as_a_worker_gets_them():
    risk = pd.Categorical(["low", "high", "high"] * 10, ["low", "high"])
    config = {"design": {**DESIGN, "n": 30, "cohort": pd.DataFrame({"risk": risk})}}
    methods = {"mine": lambda data: {"high": data.risk.cat.codes.sum()}}
    study = survlab.run_study(config, methods, 1)
    assert survlab.replay(study, rep=1) == {"high": study.replications.estimate.item()}


def test_replay_loads_a_function_from_its_file():
    Path("rows.py").write_text("def fit(data):\n    return {'rows': len(data)}\n")
    methods = {"mine": {"method": "python", "file": "rows.py"}}
    assert survlab.replay(CONFIG, scenario=2, rep=1, methods=methods) == {"rows": 30}


def test_a_check_a_listing_and_a_summary_are_data_frames():
    check = survlab.check_study({"design": {**DESIGN, "effect": "-treatment"}}, ["cox"])
    assert list(check.tables["True values"]["log_hr:treatment"]) == [-1, -1]
    assert not Path("results").exists()
    keys = survlab.list_methods("cox").set_index("key")
    assert keys.default["ties"] == '"efron"'
    assert "True or False" in keys.takes["robust"]
    results = pd.DataFrame({"i": range(4), "b": [1, 2, 3, 6]})
    table = survlab.summarise_results(results, estimate="b", rep="i", truth=1).summary
    assert table.value[table.measure == "bias"].item() == 2


def test_messages_speak_python():
    with pytest.raises(survlab.SurvlabError) as caught:
        survlab.check_study({"design": {**DESIGN, "censorng": 0.2}}, ["cox"])
    assert re.fullmatch(r'in design\["censorng"\]: unknown key.*', str(caught.value))
    data = pd.DataFrame({"time": [-1, 1, 2, 3], "event": 1, "x": [1, 3, 2, 4]})
    with pytest.raises(survlab.SurvlabError, match='`where="time >= 0"`'):
        survlab.fit_method("cox", data, covariates="x")


def test_intervals_at_any_level_follow_from_the_covariance():
    fit = survlab.fit_method("cox", survlab.draw_sample(CONFIG), treatment="treatment")
    reach = 1.6448536269514722 * np.sqrt(np.diag(fit.vcov()))
    np.testing.assert_allclose(fit.confint(0.9).upper, fit.coef() + reach)
    assert fit.nobs == 20


def test_predicted_survival_follows_breslows_estimate_by_hand():
    data = pd.DataFrame({"time": [1, 2, 3, 4], "event": 1, "x": [1, 0, 1, 0]})
    fit = survlab.fit_method("cox", data, covariates="x")
    ratio = np.exp(fit.coef().item())
    new = pd.DataFrame({"x": [1, None, 0]}, index=["a", "b", "c"])
    np.testing.assert_allclose(fit.predict(new).risk, [ratio, np.nan, 1])
    survival = fit.predict(new, type="survival", times=[2.5, 0.5, 9])
    hazard = 1 / (2 * ratio + 2) + 1 / (ratio + 2)
    expected = [np.exp(-hazard * ratio), 1, np.nan]
    np.testing.assert_allclose(survival.loc["a", ["2.5", "0.5", "9"]], expected)


def test_options_are_parameters_that_are_documented_and_type_checked():
    assert "horizon" in inspect.signature(survlab.fit_itr).parameters
    assert (
        "ties: The approximation to the partial likelihood"
        in survlab.fit_method.__doc__
    )
    calls = ["horizon=3", "horizn=3", "horizon='3'", "ties='effron'"]
    code = "".join(f"\nsurvlab.fit_method('cox', 'a.csv', {call})" for call in calls)
    mypy = [
        sys.executable,
        "-m",
        "mypy",
        "--no-site-packages",
        "--follow-imports=silent",
    ]
    package = Path(survlab.__file__).parent
    shutil.copytree(package, "survlab", copy_function=shutil.copyfile)
    mypy += ["--ignore-missing-imports", "-c", "import survlab" + code]
    printed = subprocess.run(mypy, check=False, capture_output=True, text=True).stdout
    assert re.findall(r"<string>:(\d): error", printed) == ["3", "4", "5"]
