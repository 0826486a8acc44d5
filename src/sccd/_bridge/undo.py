"""Take back what tools have stored, for work that is made of several of them."""

from collections.abc import Callable

from anndata import AnnData


def checkpoint(adata: AnnData) -> Callable[[], None]:
    """A function that puts the annotations back as they are now. Tools replace entries, never change them."""
    mappings = {slot: dict(getattr(adata, slot)) for slot in ("uns", "obsm", "varm", "varp")}
    var = adata.var.copy()

    def restore() -> None:
        if not adata.is_view:  # a view that is still one has not been written to
            adata.var = var.copy()
            for slot, entries in mappings.items():
                setattr(adata, slot, dict(entries))

    return restore
