from itertools import combinations

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from planted_networks import AWKWARD_NAMES, chain, random_network, stored

import sccd
from sccd.pl._colors import NEGATIVE, NEUTRAL, POSITIVE


def draw(adata, **options):
    ax = sccd.pl.network(adata, "pc", show=False, **options)
    ax.figure.canvas.draw()
    return ax


def positions(ax):
    return {text.get_text(): text.get_position() for text in ax.texts}


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def fills(ax):
    return dict(zip(positions(ax), map(to_hex, ax.collections[1].get_facecolor()), strict=True))


def assert_tidy(ax):
    """Labels and legend lie within the axes, and clear of each other."""
    boxes = [artist.get_window_extent() for artist in (*ax.texts, ax.get_legend())]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(ax.bbox.padded(1).contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize(
    ("n_nodes", "n_edges"), [(1, 0), (2, 1), (3, 3), (12, 0), (10, 45), (50, 30), (50, 90)]
)
def test_labels_never_overlap(n_nodes, n_edges):
    ax = draw(random_network(n_nodes, n_edges))
    assert len(ax.texts) == n_nodes
    assert min(text.get_fontsize() for text in ax.texts) > 7.5
    assert_tidy(ax)


def test_a_hub_with_many_leaves_is_legible():
    names = [f"GENE{number}" for number in range(60)]
    assert_tidy(draw(stored(names, [(names[0], "-->", leaf, 0.5) for leaf in names[1:]])))


@pytest.mark.parametrize("engine", [None, "constrained"])
def test_two_networks_stay_legible_in_their_own_axes(engine):
    settings = dict(plt.rcParams)
    figure, axes = plt.subplots(1, 2, figsize=(14, 7), layout=engine)
    for seed, ax in enumerate(axes):
        assert sccd.pl.network(random_network(50, 60, seed), "pc", ax=ax) is ax
    figure.canvas.draw()
    for ax in axes:
        assert_tidy(ax)
        assert ax.texts[0].get_fontsize() > 6
    assert dict(plt.rcParams) == settings


def test_few_edges_pass_behind_a_label():
    ax = draw(random_network(50, 65))
    boxes = [text.get_window_extent() for text in ax.texts]
    lines = [path.transformed(ax.transData) for path in ax.collections[0].get_paths()]
    assert sum(any(line.intersects_bbox(box, filled=False) for box in boxes) for line in lines) <= 2


@pytest.mark.parametrize(
    ("mark", "weight", "color", "ends", "meaning"),
    [
        ("-->", 0.5, POSITIVE, {"B": "arrow"}, "activates"),
        ("-->", -0.5, NEGATIVE, {"B": "bar"}, "represses"),
        ("---", -0.5, NEGATIVE, {}, "direction unknown (−)"),
        ("<->", 0.5, POSITIVE, {"A": "arrow", "B": "arrow"}, "hidden common cause (+)"),
        ("o->", -0.5, NEGATIVE, {"A": "circle", "B": "bar"}, "represses, or hidden cause"),
        ("o-o", 0.5, POSITIVE, {"A": "circle", "B": "circle"}, "either way, or hidden cause (+)"),
    ],
)
def test_each_mark_is_drawn_at_its_own_end(mark, weight, color, ends, meaning):
    ax = draw(stored("AB", [("A", mark, "B", weight)]), layout={"A": (0, 0), "B": (1, 0)})
    lines, _, marks = ax.collections
    drawn = {}
    for path in marks.get_paths():
        node = min("AB", key=lambda name: abs(positions(ax)[name][0] - path.vertices[:, 0].mean()))
        length, breadth = np.ptp(path.vertices, axis=0)
        drawn[node] = "circle" if len(path) > 10 else "arrow" if length > breadth else "bar"
    assert drawn == ends
    assert to_hex(lines.get_color()[0]) == color
    assert (lines.get_linestyle()[0][1] is not None) == (mark == "---")
    assert legend(ax) == [meaning]


def test_significant_edges_are_wider():
    adata = stored(
        "ABCD", [("A", "-->", "B", 0.9), ("C", "-->", "D", -0.9)], pval=[0.01, 0.0], frequency=[1, 0.2]
    )
    for width, widest in (None, NEGATIVE), ("frequency", POSITIVE):
        lines = draw(adata, width=width).collections[0]
        assert to_hex(lines.get_color()[np.argmax(lines.get_linewidth())]) == widest
        assert np.ptp(lines.get_linewidth()) > 1


def test_reciprocal_edges_are_drawn_apart():
    ax = draw(stored("AB", [("A", "-->", "B", 0.5), ("B", "-->", "A", -0.5)]))
    there, back = (path.vertices.mean(axis=0) for path in ax.collections[0].get_paths())
    assert np.linalg.norm(there - back) > 5


def test_clinical_nodes_stand_out_and_many_levels_have_no_sign():
    adata = chain(["ebmf_1", "ward"], types=["score", "categorical"], n_levels=[0, 3])
    ax = draw(adata)
    assert legend(ax) == ["causes", "factor or module", "clinical variable"]
    assert to_hex(ax.collections[0].get_color()[0]) == NEUTRAL
    assert fills(ax)["ebmf_1"] != fills(ax)["ward"]


def test_groups_colour_the_nodes_unasked():
    ax = draw(chain(list("ABC"), types="score", groups=["_T cells", "stroma", "_T cells"]))
    assert fills(ax)["A"] == fills(ax)["C"] != fills(ax)["B"]
    assert {"_T cells", "stroma"} < set(legend(ax))


def test_colours_follow_names_after_genes_are_reordered_or_dropped():
    adata = chain(list("ABCDE"))
    adata.var["log2_fold_change"] = [3, 0, -3, np.nan, 1]
    adata.var["is_tf"] = [True, False, True, False, False]
    adata = adata[:, list("DCBA")].copy()
    colors = fills(draw(adata, color="log2_fold_change"))
    assert colors == {"A": "#67001f", "B": "#f7f6f6", "C": "#053061", "D": "#ffffff"}
    ax = draw(adata, color="is_tf")
    assert fills(ax)["A"] == fills(ax)["C"] != fills(ax)["B"]
    assert "is_tf: True" in legend(ax)


def test_parts_of_a_network():
    adata = chain(list("ABCDE"), frequency=[1, 0.9, 0.2, 0.9], strength=[1, 2, 3, 4])
    assert set(positions(draw(adata, focus="B"))) == set("ABC")
    assert set(positions(draw(adata, focus="B", depth=2))) == set("ABCD")
    assert set(positions(draw(adata, focus="B", depth=3, min_frequency=0.8))) == set("ABC")
    ax = draw(adata, n_edges=1, unlinked=False)
    assert set(positions(ax)) == set("DE")
    assert "strongest 1 of 4 edges; 3 unlinked not shown" in legend(ax)


def test_one_sample_has_its_own_edges():
    adata = chain(list("ABC"))
    edges = adata.uns["pc"]["edges"].head(1)
    adata.uns["pc"]["sample_edges"] = edges.assign(sample=pd.Categorical(["s1"], ["s1", "s2"]))
    assert len(draw(adata, sample="s1").collections[0].get_paths()) == 1
    ax = draw(adata, sample="s2")
    assert (ax.get_title(), legend(ax)) == ("s2", ["no edges"])


def test_a_layout_is_reused_exactly_and_ignores_gene_order():
    adata = random_network(25, 30)
    layout = sccd.pl.network_layout(adata, "pc")
    expected = {name: tuple(point) for name, point in layout.iterrows()}
    assert positions(draw(adata, layout=layout)) == expected
    assert positions(draw(adata, layout=layout, min_frequency=0.9)) == expected
    adata.uns["pc"]["nodes"] = adata.uns["pc"]["nodes"][::-1]
    pd.testing.assert_frame_equal(sccd.pl.network_layout(adata, "pc"), layout)


def test_pictures_of_different_nodes_line_up_in_one_layout():
    layout = sccd.pl.network_layout(chain(list("ABCDEF")), "pc")
    first, second = (draw(chain(list(names)), layout=layout) for names in ("ABC", "CDEF"))
    assert positions(first)["C"] == positions(second)["C"]
    assert (first.get_xlim(), first.get_ylim()) == (second.get_xlim(), second.get_ylim())


def test_foreign_layouts_are_spread_to_fit_the_labels():
    adata = random_network(30, 30)
    assert_tidy(draw(adata, layout=nx.circular_layout(sccd.get.graph(adata, "pc"))))
    assert_tidy(draw(adata, layout=dict.fromkeys(adata.var_names, (0, 0))))


def test_names_stay_text():
    ax = draw(chain(AWKWARD_NAMES), title="$a^$")
    assert {name.replace(r"\$", "$") for name in positions(ax)} == set(AWKWARD_NAMES)
    assert_tidy(ax)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"focus": "Z"}, "'Z'.*nodes are 'A'"),
        ({"color": "size"}, "'size'.*'group'"),
        ({"color": {"Z": 1}}, "none for 'A'"),
        ({"min_frequency": 0.5}, "sccd.tl.bootstrap"),
        ({"min_frequency": 80}, "between 0 and 1"),
        ({"width": "frequency"}, "sccd.tl.bootstrap"),
        ({"n_edges": 0}, "positive integer"),
        ({"layout": {"A": (0, 0)}}, "no position for 'B'"),
        ({"layout": {"A": (0, 0), "B": (np.nan, 1)}}, "finite"),
    ],
)
def test_bad_options_name_their_remedy(options, message):
    with pytest.raises((KeyError, ValueError), match=message):
        draw(chain(list("AB")), **options)
    assert not plt.get_fignums()


def test_a_hopeless_size_is_refused():
    with pytest.raises(ValueError, match="n_edges="):
        draw(chain([f"g{number}" for number in range(3001)]))
