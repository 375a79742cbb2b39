import json
import subprocess

import numpy as np
import pandas as pd
import pytest
import survlab


@pytest.fixture(scope="module")
def patients():
    design = {
        "family": "itr",
        "n": 400,
        "censoring": 0.2,
        "covariates": {"age": "normal(60, 9)", "grade": "choice(1, 2, 3)"},
        "contrast": "(age - 60)/9",
    }
    data = survlab.draw_sample({"design": design})
    return data.assign(time=np.ceil(data.time * 100).clip(upper=9000))


def fit(data, time="time", treatment="treatment", covariates=("age", "factor(grade)")):
    return survlab.fit_itr(data, time, "event", treatment, covariates, resamples=0)


def test_a_data_frame_gives_the_numbers_that_the_command_gives_on_its_csv(patients):
    patients.to_csv("patients.csv", index=False)
    command = "survlab fit itr patients.csv --time=time --event=event --json "
    command += "--treatment=treatment --covariates=age,factor(grade) --resamples=0"
    record = json.loads(subprocess.check_output(command.split()))
    ours = fit(patients)
    for name in ("estimate", "se", "lower", "upper"):
        assert list(ours.estimates[name]) == [it[name] for it in record["estimates"]]
    assert list(ours.coef()) == [it["estimate"] for it in record["coefficients"]]
    assert ours.confint().upper["age"] == record["coefficients"][1]["upper"]
    assert "400 rows were read" in str(ours)
    assert ours.plot().svg.startswith("<svg")

    new = patients.iloc[[7, 3]]
    terms = np.column_stack([[1, 1], new.age, new.grade == 2, new.grade == 3])
    expected = pd.Series(terms @ ours.coef().to_numpy(), new.index, name="index")
    pd.testing.assert_series_equal(ours.predict(new)["index"], expected)
    pd.testing.assert_series_equal(ours.predict()["index"].iloc[[7, 3]], expected)


def test_categories_dates_and_odd_names_give_the_same_fit(patients):
    days = pd.to_timedelta(patients.time, unit="D")
    start = pd.Timestamp("2001-03-04", tz="UTC") + pd.to_timedelta(patients.index, "D")
    data = pd.DataFrame(
        {
            "age, in years": patients.age.astype("Float64"),
            "grade": pd.Categorical.from_codes(
                patients.grade.astype(int) - 1, ["low", "élevé", "high", "unused"]
            ),
            "event": patients.event.astype("boolean"),
            "arm": np.where(patients.treatment, "drug", "none"),
            "start": start.date,
            "end": start + days,
            "days": days,
            "id": patients.index + 2**60,
            0: [[1]] * len(patients),
        }
    )
    reference = fit(patients).coef().to_numpy()
    for time in ("days", "end - start"):
        ours = fit(data, time, {"arm": "drug"}, ["age, in years", "grade"])
        assert list(ours.coef()) == list(reference)
    assert list(ours.coef().index[2:]) == ["grade=élevé", "grade=high"]
    assert ours.predict(data.set_index("id"), id="id").id.iloc[1] == str(2**60 + 1)
    with pytest.raises(survlab.SurvlabError, match="`0` has the type object"):
        fit(data, "0", "arm=drug", None)


def test_the_programs_warnings_and_errors_are_pythons(patients):
    new = pd.DataFrame({"age": [pd.NA, 60], "grade": 2})
    with pytest.warns(survlab.SurvlabWarning, match="no advice") as caught:
        advice = fit(patients).predict(new)
    assert caught[0].filename == __file__
    assert list(advice.recommended.isna()) == [True, False]
    with pytest.raises(survlab.SurvlabError, match="^data: there is no column `tme`"):
        fit(patients, "tme")
    with pytest.raises(survlab.SurvlabError, match="give its name"):
        fit(patients, patients.time)


def test_the_other_fits_take_their_own_options():
    data = survlab.draw_sample("cure", 2)
    ends = {it: [f"{it}_left", f"{it}_right"] for it in ("origin", "event")}
    cure = survlab.fit_cure(data, **ends, covariates="z1")
    odds = np.exp(cure.coef()[["incidence:intercept", "incidence:z1"]].cumsum())
    cured = cure.predict({"z1": [0, 1]}).estimate
    assert list(cured) == pytest.approx(list(1 / (1 + odds)))

    data["seen"] = data.event_right.notna()
    shape = survlab.fit_ushape(
        data, "event_left", "seen", "z2", "z1", resamples=0, at={"z1": 1}
    )
    assert shape.details["at"] == {"z1": 1}


def test_the_readers_flags_are_arguments():
    def fit(data, **options):
        roles = "time", "event", "treatment", ["x1", "x2"]
        return survlab.fit_itr(data, *roles, resamples=0, folds=0, **options).coef()

    data = survlab.draw_sample("case1").dropna().reset_index(drop=True)
    data.loc[:2, "x1"] = 999
    with pytest.warns(survlab.SurvlabWarning, match="looks like a code"):
        fit(data, as_is=True)
    twice = fit(pd.concat([data, data]), missing={"x1": 999}, distinct=True)
    pd.testing.assert_series_equal(twice, fit(data[3:]))


def test_fit_method_gives_a_studys_numbers_for_its_sample(tmp_path):
    design = {
        "family": "trial",
        "n": 200,
        "baseline": "exponential(0.1)",
        "covariates": {"x": "normal(0, 1)"},
    }
    terms = {"treatment": "treatment", "curve": "ns(x, 2)"}
    study = {"design": design, "methods": {"cox": {"terms": terms, "robust": True}}}
    stored = survlab.run_study(study, reps=1, out=tmp_path / "study").replications
    fit = survlab.fit_method(
        "cox", survlab.draw_sample(study), covariates=terms, robust=True
    )
    assert list(fit.coef().index) == [
        "log_hr:treatment",
        "log_hr:curve1",
        "log_hr:curve2",
    ]
    expected = stored.set_index("estimand").loc[fit.estimates["name"]]
    assert list(fit.estimates["estimate"]) == list(expected["estimate"])
    assert list(fit.estimates["se"].dropna()) == list(expected["se"].dropna())


def test_a_treatment_of_three_arms_gives_one_rule_among_them():
    design = {
        "family": "itr",
        "n": 600,
        "covariates": {"age": "normal(60, 9)"},
        "arms": ["(age - 66)/6", "(54 - age)/6"],
    }
    data = survlab.draw_sample({"design": design})
    data["treatment"] = data.treatment.map({0: "none", 1: "old", 2: "young"})
    advice = fit(data, covariates=["age"]).predict(pd.DataFrame({"age": [45, 60, 75]}))
    assert list(advice.recommended) == ["young", "none", "old"]
