"""Cells that mean a gap mean the same when a model scores."""

import pandas as pd
import pytest

import kinfold as kf
from examples.make_applicants import applicants
from kinfold.cli.run import split_gaps
from tests.tables import factors


@pytest.fixture
def coded(kinfold):
    table = applicants(200)[["age", "debt", "income", "region"]].astype({"debt": object, "age": float})
    table.loc[::9, "age"], table.loc[::11, "debt"] = -999, "unknown"
    table.to_csv("in.csv", index=False, float_format="%.6g")


@pytest.mark.parametrize("command", [["agglomerate"], ["cluster"], ["cmeans"], ["varclus", "--by", "region"]], ids=str)
def test_a_model_remembers_its_gaps(kinfold, coded, command):
    fit = kinfold(command[0], "in.csv", *command[1:], "--clusters", 2, "--gaps", "-999,unknown", "--save", "m.json")
    assert fit.status == 0, fit.err
    kf.load("m.json").save("again.json")
    assert kinfold("score", "again.json", "in.csv", "--out", "out.csv").status == 0
    expected = kf.load("m.json").scores(kf.read("in.csv", gaps=["-999", "unknown"]))
    pd.testing.assert_frame_equal(pd.read_csv("out.csv")[expected.columns], expected.astype(float), check_dtype=False)


def test_a_file_that_marks_its_own_gaps_is_scored_with_a_warning(kinfold, coded):
    kinfold("agglomerate", "in.csv", "--gaps", "-999,unknown", "--save", "m.json")
    applicants(50).to_parquet("new.parquet")
    run = kinfold("score", "m.json", "new.parquet", "--out", "out.csv")
    assert run.status == 0
    assert "marks its own" in " ".join(run.err.split())


@pytest.mark.parametrize(
    ("typed", "parts"),
    [("-999,-998", ["-999", "-998"]), ("?,n.a.", ["?", "n.a."]), ("-9,0", []), ("9,999,999", []), ("no, never", [])],
)
def test_commas_part_gaps_but_not_numbers_or_phrases(typed, parts):
    assert split_gaps([typed]) == [typed, *parts]


def test_two_codes_that_look_like_one_number_get_a_note(kinfold, coded):
    assert "repeat the flag" in kinfold("agglomerate", "in.csv", "--exclude", "debt", "--gaps", "998,999").err


@pytest.mark.parametrize("command", ["agglomerate", "cluster", "cmeans"])
def test_a_loaded_model_reads_a_file_with_its_gaps(kinfold, command):
    table = factors(0, 60, 4)
    table.mask(table.index.to_numpy()[:, None] == [1, 2, 3, 4], -999).to_csv(
        "codes.csv", index=False, float_format="%.6g"
    )
    assert kinfold(command, "codes.csv", "--gaps", "-999", "--clusters", 2, "--save", "m.json").status == 0
    model = kf.load("m.json")
    pd.testing.assert_frame_equal(model.scores("codes.csv"), model.scores(kf.read("codes.csv", gaps=["-999"])))
