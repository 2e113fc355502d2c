"""From a file of curves to a report, paths, a served answer and a promotion."""

import io
import json

import pandas as pd
import pytest

from tests.curves.markets import two_factor_table
from tests.support import run

pytestmark = pytest.mark.xdist_group("curve commands")
TABLE = two_factor_table(1200, 9, own=0.006)
NAMES = [f"NG {month}" for month in TABLE.query("date == date.max()").delivery]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("curves")
    TABLE.to_csv(folder / "curves.csv", index=False)
    flags = [f"--curves={folder / 'curves.csv'}", f"--output_dir={folder}", "--horizon=10"]
    run("trainers.pipeline", *flags, "--generators=two_factor,garch", "--workers=1", "--nohedge")
    run("trainers.gbm", *flags, "--name=two_factor")
    return folder


def test_the_report_has_fans_and_spreads_beside_the_baselines(out):
    page = (out / "report.html").read_text()
    for text in ("NG adjacent spreads", "baseline: own EWMA", "by time to delivery", "Kupiec"):
        assert text in page


def test_sample_and_predict_name_each_contract(out):
    flags = [f"--model={out / 'models/garch'}", "--num_paths=3"]
    run("tools.sample", *flags, f"--output={out / 'paths.csv'}")
    sampled = pd.read_csv(out / "paths.csv")
    assert list(sampled.columns) == ["path", "step", *NAMES]
    predicted = pd.read_csv(io.StringIO(run("tools.predict", *flags).stdout))
    pd.testing.assert_frame_equal(predicted.drop(columns="as_of"), sampled, rtol=1e-5)


def test_the_layer_wins_a_promotion_on_spreads_that_two_factors_miss(out):
    model = f"--model={out / 'models/two_factor'}"
    run("tools.evaluate", f"--output_dir={out}", "--score_origins=20")
    assert set(pd.read_csv(out / "evaluation/curve_scores.csv").Generator) > {"garch", "two_factor"}
    run("tools.promote", model, "--version=1")
    run("tools.promote", model, "--version=2", "--if_better")
    assert json.loads((out / "models/two_factor/promotion.json").read_text())["version"] == 2
