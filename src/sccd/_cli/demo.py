"""A first network, from the blood cells that come with scanpy."""

from pathlib import Path

import matplotlib.pyplot as plt
import scanpy as sc

import sccd
from sccd._cli.outputs import print_edges
from sccd._runtime.output import replacing

_TARGET = "CD74"


def demo(folder: Path = Path()) -> None:
    plt.switch_backend("agg")
    picture, data = folder / "sccd_demo.png", folder / "sccd_demo.h5ad"
    with replacing(picture) as picture_draft, replacing(data) as data_draft:
        adata = sc.datasets.pbmc68k_reduced()
        print(f"Learning the network around {_TARGET} from {adata.n_obs} blood cells (Zheng et al. 2017).")
        sccd.tl.select_features(adata, targets=[_TARGET])
        sccd.tl.pc(adata, ci="dcc_gamma")
        sccd.pl.network(adata, "pc", show=False)
        plt.savefig(picture_draft, dpi=200)
        adata.write_h5ad(data_draft)
    print_edges(adata, "pc")
    print(f"Wrote {picture} and {data}.")
