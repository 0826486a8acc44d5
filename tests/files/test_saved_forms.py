"""A file as people save it gives the result of a clean one, or an error that names the cause."""

import gzip

import pandas as pd
import pytest

import sccd
from sccd._bridge.files.gene_lists import read_gene_list
from sccd._bridge.files.gene_sets import read_gene_sets
from sccd._bridge.files.networks import read_edges

EXPRESSION = "gene,P1,P2,P3\nTP53,5.25,4.5,0.125\nMYC,0.5,1.75,12.5\nKRAS,3.5,2.25,1.5\n"
CLINICAL = "patient,months,status,stage\nP3,10.5,1,II\nP1,3.25,0,I\nP2,7.5,1,II\n"
FORMS = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "a byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "a title": lambda text: "Table S1 of the study\n\n" + text,
    "blank rows": lambda text: text.replace("\n", "\n\n,,\n"),
    "stray spaces": lambda text: text.replace(",", " , ").replace("\n", " \n"),
    "quotes": lambda text: "\n".join('"' + line.replace(",", '","') + '"' for line in text.split()),
    "gzip": lambda text: text,
}


@pytest.fixture
def save(tmp_path):
    def save(name, text, form=None):
        content = FORMS[form](text).encode() if form else text.encode()
        path = tmp_path / (f"{name}.gz" if form == "gzip" else name)
        path.write_bytes(gzip.compress(content) if form == "gzip" else content)
        return path

    return save


def assert_is_the_cohort(bulk):
    assert bulk.to_df().loc[["P1", "P3"], "MYC"].tolist() == [0.5, 12.5]
    assert list(bulk.var_names) == ["TP53", "MYC", "KRAS"]
    assert bulk.obs.loc["P3", ["months", "status", "stage"]].tolist() == [10.5, 1, "II"]


@pytest.mark.parametrize("form", FORMS)
def test_every_reader_takes_every_form(save, form):
    assert_is_the_cohort(sccd.io.read_cohort(save("e.csv", EXPRESSION, form), save("c.csv", CLINICAL, form)))
    assert read_gene_list(save("genes.csv", "gene\nTP53\nMYC\n", form)) == ["TP53", "MYC"]
    sets = read_gene_sets(save("sets.csv", "set,gene\nA,TP53\nA,MYC\nB,KRAS\n", form))
    assert sets.to_numpy().tolist() == [["A", "TP53"], ["A", "MYC"], ["B", "KRAS"]]
    edges = read_edges(save("edges.csv", "TF,Target\nTP53,MYC\nMYC,KRAS\n", form))
    assert edges.to_numpy().tolist() == [["TP53", "MYC", "-->"], ["MYC", "KRAS", "-->"]]


def test_excel_and_genes_in_columns(save, tmp_path):
    pd.read_csv(save("e.csv", EXPRESSION), index_col=0).T.to_excel(tmp_path / "e.xlsx", startrow=2)
    pd.read_csv(save("c.csv", CLINICAL)).to_excel(tmp_path / "c.xlsx", index=False)
    assert_is_the_cohort(sccd.io.read_cohort(tmp_path / "e.xlsx", tmp_path / "c.xlsx"))


def test_cbioportal(save):
    clinical = "#Patient\tMonths\tStatus\n#Id\tTime\tState\n#STRING\tNUMBER\tSTRING\n#1\t1\t1\n"
    clinical += "PATIENT_ID\tOS_MONTHS\tOS_STATUS\n"
    clinical += "P1\t3.5\t0:LIVING\nP2\t[Not Available]\t1:DECEASED\nP9\t1\t0:LIVING\n"
    with pytest.warns(UserWarning, match="P3|P9"):
        bulk = sccd.io.read_cohort(save("e.csv", EXPRESSION), save("c.txt", clinical), event="OS_STATUS")
    assert bulk.obs["OS_STATUS"].to_dict() == {"P1": 0, "P2": 1}
    assert bulk.obs["OS_MONTHS"].isna().tolist() == [False, True]


def test_a_geo_series_matrix(save):
    text = '!Series_title\t"A study"\n!Sample_geo_accession\t"GSM1"\t"GSM2"\n'
    text += '!Sample_characteristics_ch1\t"age: 61"\t"age: 48"\n!series_matrix_table_begin\n'
    text += '"ID_REF"\t"GSM1"\t"GSM2"\n"TP53"\t1.5\t2.5\n"MYC"\t3.5\t4.5\n!series_matrix_table_end\n'
    bulk = sccd.io.read_cohort(save("GSE1_series_matrix.txt", text))
    assert bulk.obs["age"].to_dict() == {"GSM1": 61, "GSM2": 48}
    assert bulk.X.tolist() == [[1.5, 3.5], [2.5, 4.5]]


def test_gmt(save):
    sets = read_gene_sets(save("sets.gmt", "A\tfirst\tTP53\tMYC\r\n\r\nB\t\tKRAS\tMYC\t\r\n"))
    assert sets.groupby("source")["target"].agg(list).to_dict() == {
        "A": ["TP53", "MYC"],
        "B": ["KRAS", "MYC"],
    }


@pytest.mark.parametrize(
    ("expression", "clinical", "message"),
    [
        (EXPRESSION.replace("MYC", "1-Mar"), CLINICAL, "dates: '1-Mar'"),
        (EXPRESSION.replace("MYC", "TP53"), CLINICAL, "several genes named 'TP53'"),
        (EXPRESSION.replace("1.75", "high"), CLINICAL, "Line 3 .* 'high'"),
        (EXPRESSION.replace("1.75", "1,75"), CLINICAL, "Line 3 .* 5 fields"),
        ("gene;P1;P2;P3\nTP53;1.234;2.500;3\nMYC;1;2;3\n", CLINICAL, "thousands"),
        (EXPRESSION, CLINICAL.replace("P", "Q"), "No sample is in both"),
        (EXPRESSION, CLINICAL.replace(",1,", ",2,").replace(",0,", ",1,"), "event_coding"),
        ("", CLINICAL, "empty"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(save, expression, clinical, message):
    with pytest.raises(ValueError, match=message):
        sccd.io.read_cohort(save("e.csv", expression), save("c.csv", clinical), event="status")
