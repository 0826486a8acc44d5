"""P-values as plots print them."""


def pvalue_text(pvalue: float, name: str = "p") -> str:
    if pvalue < 1e-15:
        return f"{name} < 1e-15"
    return f"{name} = {pvalue:.2g}" if pvalue >= 1e-3 else f"{name} = {pvalue:.0e}".replace("e-0", "e-")
