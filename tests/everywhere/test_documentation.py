from pathlib import Path

import pytest

import sccd

NAMESPACES = ("pp", "tl", "pl", "get", "io", "metrics", "datasets")
PUBLIC = {
    f"{space}.{name}": getattr(getattr(sccd, space), name)
    for space in NAMESPACES
    for name in getattr(sccd, space).__all__
}
PUBLIC |= {"Knowledge": sccd.Knowledge, "ci_test": sccd.ci_test}


def test_the_api_page_lists_every_public_name():
    assert set(PUBLIC) <= set((Path(__file__).parents[2] / "docs/api.md").read_text().split())


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_function_has_an_example_and_a_tool_has_a_citation(name):
    text = PUBLIC[name].__doc__
    assert ">>>" in text
    assert "References" in text or not name.startswith("tl.")
