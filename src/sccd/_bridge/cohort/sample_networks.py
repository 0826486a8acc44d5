"""The networks of single samples, as a table of who has which edge."""

import numpy as np
import pandas as pd


def pair_labels(edges: pd.DataFrame) -> np.ndarray:
    """A label for each edge that is the same whatever its direction."""
    source, target = (edges[end].to_numpy(object) for end in ("source", "target"))
    return np.minimum(source, target) + " – " + np.maximum(source, target)


def edge_presence(sample_edges: pd.DataFrame) -> pd.DataFrame:
    """Samples × pairs of nodes: whether the sample's network links them."""
    samples = sample_edges["sample"].astype("category").cat
    codes, pairs = pd.factorize(pair_labels(sample_edges), sort=True)
    present = np.zeros((len(samples.categories), len(pairs)), bool)
    present[samples.codes, codes] = True
    return pd.DataFrame(present, samples.categories, pairs)
