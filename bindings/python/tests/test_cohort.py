import numpy as np
import pandas as pd
import pytest
import survlab

LEVELS = ["low", "mid", "high"]
PATIENTS = pd.DataFrame(
    {
        "age": 40 + np.sqrt(np.arange(1, 61)) * 5,
        "risk": pd.Categorical(LEVELS * 20, LEVELS),
    }
)
TRIAL = {"family": "trial", "baseline": "exponential(1)"}


def in_order(data):
    return {"in_order": float(list(data["risk"].cat.categories) == LEVELS)}


def test_a_data_frame_is_a_cohort_whose_factors_keep_their_levels(tmp_path):
    design = {**TRIAL, "n": 100, "cohort": PATIENTS, "effect": "0.5*(risk == 'high')"}

    def run():
        methods = ["cox", {"mine": in_order}]
        return survlab.run_study({"design": design}, methods, reps=2, out=tmp_path)

    rows = run().replications.set_index("estimand")
    assert list(rows.truth["log_hr:risk=high"]) == [0.5, 0.5]
    assert list(rows.estimate["in_order"]) == [1, 1]
    assert run().computed == 0
    assert "47.071" not in (tmp_path / "study.json").read_text()


def test_a_data_frame_as_covariates_is_refused():
    design = {**TRIAL, "n": 50, "covariates": PATIENTS}
    with pytest.raises(survlab.SurvlabError, match="give it as `cohort`"):
        survlab.draw_sample({"design": design})


def test_a_study_that_solves_for_n_has_the_solved_table(tmp_path):
    goal = {"measure": "power", "target": 0.8, "between": [10, 100], "tolerance": 0.2}
    config = {"design": {**TRIAL, "effect": "-treatment"}, "solve": {"n": goal}}
    solved = survlab.run_study(config, ["log-rank"], reps=2, out=tmp_path).solved
    # Schoenfeld's formula gives 31, and Freedman's 37.
    assert 25 < solved.value[0] < 47
