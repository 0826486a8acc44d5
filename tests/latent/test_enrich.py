from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import sccd
from sccd._bridge.store import write_result
from sccd._engine.factors.enrichment import gsea, lifted


@pytest.fixture
def adata():
    adata = sccd.datasets.simulate_factors(200, 600, n_factors=3, n_categorical=0, density=0.08)
    sccd.tl.ebmf(adata)
    return adata


def random_sets(adata, count):
    rng = np.random.default_rng(0)
    return {
        f"random/{number}": rng.choice(adata.var_names, 10 + number % 5 * 10, replace=False)
        for number in range(count)
    }


def test_scores_match_decoupler(adata):
    import decoupler

    sets = random_sets(adata, 20)
    network = pd.Series(sets, name="target").rename_axis("source").explode().reset_index()
    sccd.tl.enrich(adata, gene_sets=network, n_permutations=100)
    ours = sccd.get.table(adata, "enrich").pivot(
        index="module", columns="gene_set", values="enrichment_score"
    )
    loadings = pd.DataFrame(lifted(adata.varm["ebmf"].T), ["ebmf_1", "ebmf_2", "ebmf_3"], adata.var_names)
    theirs = decoupler.mt.gsea(loadings, network, times=0)[0]
    assert_allclose(ours[theirs.columns], theirs, atol=1e-6)


def test_pvalues_approach_those_of_all_sets():
    statistics = np.random.default_rng(0).normal(size=(1, 10))
    sets = list(map(np.array, combinations(range(10), 3)))
    scores, normalised, pvalues = (found[0] for found in gsea(statistics, sets, n_permutations=1000, seed=0))
    alike = [np.abs(scores[np.sign(scores) == np.sign(score)]) for score in scores]
    exact = [np.mean(null >= abs(score) - 1e-12) for null, score in zip(alike, scores, strict=True)]
    assert_allclose(pvalues, exact, atol=0.07)
    assert_allclose(normalised, scores / [null.mean() for null in alike], rtol=0.05)


def test_planted_sets_are_found_with_their_sign(adata, survives_files):
    loadings = pd.Series(adata.varm["ebmf"][:, 1], adata.var_names)
    filler = list(adata.var_names[:30])
    planted = {
        "$up$": [*loadings.nlargest(15).index, *filler, "absent"],
        "down": loadings.nsmallest(10).index,
    }
    sccd.tl.enrich(adata, gene_sets=random_sets(adata, 200) | planted, n_jobs=2)
    table = sccd.get.table(adata, "enrich")
    assert 0.02 < np.mean(table["pval"][table["gene_set"].str.startswith("random")] < 0.05) < 0.08
    found = table.query("padj < 0.05 and module == 'ebmf_2'").set_index("gene_set")
    assert found.loc["$up$", "score"] > 0 > found.loc["down", "score"]
    ax = sccd.pl.enrichment(survives_files(adata, "enrich"), "enrich", "ebmf_2", show=False)
    ax.figure.canvas.draw()
    assert {r"\$up\$", "down"} <= {label.get_text() for label in ax.get_yticklabels()}
    sccd.tl.enrich(adata, gene_sets=random_sets(adata, 200) | planted, n_jobs=1)
    assert sccd.get.table(adata, "enrich").equals(table)


def test_modules_get_fishers_test(adata):
    modules = pd.DataFrame({"source": "m", "target": adata.var_names[:40], "weight": 1.0})
    write_result(adata, "mine", "nhdp", {}, {"modules": modules})
    assert len(sccd.get.modules(adata, "mine", n_genes=7)) == 7
    sccd.tl.enrich(adata, "mine", gene_sets={"set": adata.var_names[30:55]})
    row = sccd.get.table(adata, "enrich").iloc[0]
    assert row["overlap"] == 10
    assert row["pval"] == pytest.approx(
        stats.fisher_exact([[10, 30], [15, 545]], alternative="greater").pvalue
    )


def test_names_that_do_not_match(adata):
    adata.var["symbol"] = adata.var_names.str.replace("gene", "S")
    sets = {"set": adata.var["symbol"][:20]}
    with pytest.raises(KeyError, match="gene_symbols='symbol'"):
        sccd.tl.enrich(adata, gene_sets=sets)
    sccd.tl.enrich(adata, gene_sets=sets, gene_symbols="symbol", modules="ebmf_3")
    assert sccd.get.table(adata, "enrich")[["module", "size"]].to_numpy().tolist() == [["ebmf_3", 20]]
    assert "no gene set" in sccd.pl.enrichment(adata, fdr=1e-9, show=False).texts[0].get_text()
