"""Reader studies, the adjusted AUC and pooling, against their definitions."""

import json
import pickle

import numpy as np
import oracles
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import concordant as cd

TRUTH = np.arange(24) < 10


@pytest.fixture
def ratings(rng):
    """[modality, reader, case]"""
    hardness, skill = rng.normal(size=(3, 1, 24)), rng.uniform(0.5, 2.5, (3, 4, 1))
    return np.round(hardness + rng.normal(size=(3, 4, 24)) + skill * TRUTH)


def readings(ratings):
    modality, reader, case = np.indices(ratings.shape).reshape(3, -1)
    table = {"ill": TRUTH[case], "rating": ratings.ravel(), "case": case}
    names = {"reader": np.array([*"ABCD"])[reader], "modality": np.array([*"xyz"])[modality]}
    return pd.DataFrame(table | names).sample(frac=1, random_state=0)


def study_of(table, **options):
    labels = {name: table[name] for name in ("reader", "case", "modality")}
    return cd.reader_study(table.ill, table.rating, **labels | options)


def by_all_pairs(ratings):
    """The AUCs of rows of ratings, and DeLong's covariance."""
    areas, _, influences = zip(*(oracles.binary(TRUTH, row) for row in ratings), strict=True)
    covariance = [[oracles.binary_covariance(TRUTH, a, b) for a in influences] for b in influences]
    return np.array(areas, float), np.array(covariance)


def hillis(values, covariance, random):
    readers, scatter = len(values), np.var(values, ddof=1)
    total = scatter + readers * max(0, covariance[~np.eye(readers, dtype=bool)].mean())
    variance, df = {
        "both": (total / readers, (readers - 1) * (total / scatter) ** 2),
        "readers": (scatter / readers, readers - 1),
        "cases": (covariance.mean(), np.inf),
    }[random]
    return np.mean(values), np.sqrt(variance), df


@pytest.mark.parametrize("random", ["both", "readers", "cases"])
def test_means_and_contrasts_follow_the_definition(ratings, random):
    study = pickle.loads(pickle.dumps(study_of(readings(ratings), random=random)))
    areas, covariance = by_all_pairs(ratings.reshape(12, -1))
    assert np.ravel(study.auc) == approx(areas)
    assert study.auc["y", "C"] == approx(areas[6])
    mean, se, df = hillis(areas[:4], covariance[:4, :4], random)
    limits = np.clip(stats.t.interval(0.95, df, mean, se), 0, 1)
    assert study.means["x"].ci(method="wald") == approx(limits)
    gaps = np.eye(12)[:4] - np.eye(12)[8:]
    mean, se, df = hillis(gaps @ areas, gaps @ covariance @ gaps.T, random)
    found = study.compare("x", "z", margin=-0.05, alternative="greater")
    expected = mean, se, stats.t.sf((mean + 0.05) / se, df)
    assert (found.difference, found.se, found.pvalue) == approx(expected)


def test_the_test_of_all_is_obuchowski_and_rockettes_f(ratings):
    areas, covariance = by_all_pairs(ratings.reshape(12, -1))
    grid, (modality, reader) = areas.reshape(3, 4), np.divmod(np.arange(12), 4)
    one_modality, one_reader = modality[:, None] == modality, reader[:, None] == reader
    shared = covariance[one_modality & ~one_reader].mean()
    shared -= covariance[~one_modality & ~one_reader].mean()
    rest = grid - grid.mean(axis=0) - grid.mean(axis=1, keepdims=True) + grid.mean()
    interaction = (rest**2).sum() / 6
    error = interaction + 4 * max(shared, 0)
    ratio, df = 4 * grid.mean(axis=1).var(ddof=1) / error, 6 * (error / interaction) ** 2
    found = study_of(readings(ratings)).test()
    assert (found.statistic, found.error_df, found.pvalue) == approx(
        (ratio, df, stats.f.sf(ratio, 2, df))
    )


def test_a_standalone_reader_is_subtracted_from_each_of_the_others(ratings):
    table = readings(ratings).query("modality == 'x'")
    areas, covariance = by_all_pairs(ratings[0])
    gaps = np.eye(4)[[0, 2, 3]] - np.eye(4)[1]
    found = study_of(table, modality=None, standalone="B", method="wald").compare()
    expected = hillis(gaps @ areas, gaps @ covariance @ gaps.T, "both")
    assert (found.difference, found.se, found.df) == approx(expected)
    once = readings(ratings).query("reader != 'B' or modality == 'x'")
    again = study_of(once, standalone="B", method="wald").compare("x")
    assert again.to_dict() == approx(found.to_dict())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t, row: t[~row], "Reader 'C' has a missing reading of case 5 under modality 'y'"),
        (lambda t, row: pd.concat([t, t[row]]), "Reader 'C' has a repeated reading of case 5"),
        (lambda t, row: t.assign(ill=t.ill ^ row), "Case 5 has both outcomes"),
        (
            lambda t, row: t.query("reader < 'D' or case < 23"),
            "'D' has a missing reading of case 23",
        ),
    ],
)
def test_a_faulty_reading_is_named(ratings, change, message):
    table = readings(ratings)
    with pytest.raises(cd.InputError, match=message):
        study_of(change(table, table.eval("reader == 'C' and case == 5 and modality == 'y'")))


def test_the_command_gives_the_same_and_a_page(ratings, run, tmp_path):
    table = readings(ratings).replace({"A": "<script>\x1b[2J"})
    table.to_csv(path := tmp_path / "readings.csv", index=False)
    command = ["readers", path, "--outcome", "ill", "--score", "rating", "--reader", "reader"]
    command += ["--case", "case", "--modality", "modality", "--standalone", "D"]
    found = json.loads(run(*command, "--format", "json").output)
    expected = study_of(table, standalone="D").to_dict()
    for key in "means", "comparisons":
        assert found[key] == [approx(row) for row in expected[key]]
    done = run(*command, "--report", tmp_path / "page.html", "--plot", tmp_path / "plot.svg")
    assert "Do the modalities differ?" in done.output
    assert "\x1b" not in done.output
    assert "&lt;script&gt;" in (tmp_path / "page.html").read_text()
    assert "has a repeated reading" in run(*command[:-4]).output


def test_within_strata_each_case_meets_its_own_controls(rng):
    y, strata = np.arange(48) % 3 == 0, np.arange(48) % 4
    score, weight = np.round(rng.normal(y + strata)), rng.uniform(0.3, 2, 48)

    def by_hand(weight):
        places = [
            np.average(np.sign(score[i] - score[rivals]) / 2 + 0.5, weights=weight[rivals])
            for i in np.flatnonzero(y)
            for rivals in [~y & (strata == strata[i])]
        ]
        return np.average(places, weights=weight[y])

    cluster = np.arange(48) // 4
    result = cd.adjusted_auc(y, score, strata=strata, sample_weight=weight, cluster=cluster)
    slopes = oracles.derivative(by_hand, weight)
    assert (result.estimate, result.influence) == (
        approx(by_hand(weight)),
        approx(slopes, abs=1e-8),
    )
    assert result.se**2 == approx(oracles.binary_covariance(y, slopes, slopes, cluster), 1e-6)
    with pytest.raises(cd.UndefinedError, match="`strata` 9 has cases but no control"):
        cd.adjusted_auc(y, score, strata=np.where(np.arange(48) == 0, 9, strata))


def test_a_regression_ranks_residuals_and_allows_for_its_slopes(rng):
    y = np.arange(3000) < 2400
    age, site = rng.normal(1.5 * y), rng.choice([*"abc"], 3000)
    score, table = rng.normal(y + 2 * age + (site == "b")), pd.DataFrame({"age": age, "site": site})
    terms = np.column_stack([np.ones(3000), age, site == "b", site == "c"])

    def residuals(rows):
        fitted = rows[~y[rows]]
        return (score - terms @ np.linalg.lstsq(terms[fitted], score[fitted])[0])[rows]

    result, as_given = (
        cd.adjusted_auc(y, score, covariates=table),
        cd.roc(y, residuals(np.arange(3000))),
    )
    again = [cd.auc(y[rows], residuals(rows)) for rows in rng.integers(3000, size=(500, 3000))]
    assert result.estimate == approx(as_given.auc)
    assert result.se == approx(np.std(again), rel=0.1)
    assert result.se > 1.3 * as_given.se
    assert cd.adjusted_auc(y, -score, covariates=table, direction="lower").se == approx(result.se)
    with pytest.raises(cd.UndefinedError, match="No control is like those cases"):
        cd.adjusted_auc(y, score, covariates=y & (site == "a"))


def test_imputations_are_pooled_by_rubins_rules(rng):
    y = np.arange(40) < 15
    results = [
        cd.roc(y, rng.normal(y)).estimate_partial_auc(specificity=(0.7, 1)) for _ in range(5)
    ]
    values, within = [r.estimate for r in results], np.mean([r.se**2 for r in results])
    between = 1.2 * np.var(values, ddof=1)
    law = stats.t(4 * (1 + within / between) ** 2, np.mean(values), np.sqrt(within + between))
    assert cd.pool(results, across="imputations").ci(0.5, "wald") == approx(law.interval(0.5))
    assert cd.pool(results[:1] * 3, across="imputations").ci() == approx(results[0].ci())


def test_a_perfect_centre_counts_like_any_other(rng):
    y = np.arange(40) < 15
    centres = [cd.roc(y, rng.normal(y)) for _ in range(4)]
    without, pooled = (cd.pool(r, across="samples") for r in (centres, [*centres, cd.roc(y, y)]))
    assert without.estimate < pooled.estimate < without.estimate + 0.3 * (1 - without.estimate)
    (low, high), (new_low, new_high) = pooled.ci(), pooled.prediction_interval()
    assert 0 < new_low < low < high < new_high < 1
    assert (pooled.n, pooled.tau2 > 0, 0 < pooled.i2 < 1) == (200, True, True)
    assert cd.pool([cd.roc(y, y)] * 3, across="samples").ci()[0] < 0.99


def test_what_cannot_be_pooled_is_named():
    fine, thin = cd.roc([0, 0, 1, 1], [1, 3, 2, 4]), cd.roc([0, 0, 1], [1, 3, 2])
    with pytest.raises(cd.UndefinedError, match=r"'Oslo' cannot be pooled.*two cases"):
        cd.pool({"Bern": fine, "Oslo": thin}, across="samples")
    with pytest.raises(cd.InputError, match="cannot be mixed"):
        cd.pool([fine, fine.estimate_average_precision()], across="samples")


def test_readers_who_tie_keep_the_doubt_of_the_cases():
    ratings = np.array([np.arange(24.0)] * 2)
    ratings[0, :3] += 20.5
    ratings[1, 3:6] += 17.5
    reader, case = np.indices(ratings.shape).reshape(2, -1)
    study, fixed = (
        cd.reader_study(TRUTH[case], ratings.ravel(), reader=reader, case=case, random=random)
        for random in ("both", "cases")
    )
    assert study.auc[None, 0] == study.auc[None, 1]
    assert study.means[None].se == approx(fixed.means[None].se)


def test_a_regression_does_not_depend_on_units_or_rank_its_own_rounding(rng):
    age = rng.normal(size=24)
    score = age + TRUTH + rng.normal(size=24)
    plain = cd.adjusted_auc(TRUTH, score, covariates=age)
    scaled = cd.adjusted_auc(TRUTH, score * 1e-300, covariates=age * 1e300)
    assert [scaled.estimate, scaled.se] == approx([plain.estimate, plain.se])
    with pytest.raises(cd.UndefinedError, match="follows from `covariates`"):
        cd.adjusted_auc(TRUTH, 3 * age + 0.1, covariates=age)


def test_three_readers_get_a_wider_test_unless_the_published_one_is_asked_for(ratings):
    table = readings(ratings[:, :3])
    wide, plain = (study_of(table, method=m).compare("x", "y") for m in ("auto", "wald"))
    assert wide.se == plain.se
    assert plain.statistic == approx(plain.difference / plain.se)
    assert wide.pvalue > plain.pvalue
    assert ["widened" in each.method for each in (wide, plain)] == [True, False]
