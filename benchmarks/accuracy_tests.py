"""Level and power of each independence test."""

import numpy as np
from reporting import header, row, run

import sccd

TESTS = (
    "count_split gauss dcc_gamma dcc_perm hsic_gamma hsic_perm hsic_clust rcit rcot cmi_knn gcm gcm_curves"
)
N_CELLS = 600
RUNS, RUNS_OF_SLOW_TESTS = 300, 100
SLOW = {"hsic_clust", "cmi_knn"}


def counts(design, mean, effect=None):
    """Two genes, perhaps with a parent, where x may also act on y."""

    def draw(rng):
        depth = rng.lognormal(0, 0.5, N_CELLS)
        parent, x, y = rng.normal(size=(3, N_CELLS))

        def sequence(activity):
            return rng.poisson(mean * depth * np.exp(0.7 * activity - 0.245))

        z = None if design == "marginal" else sequence(parent)
        if z is not None:
            cause = parent if design == "noisy parent" else standardized(np.log1p(z / depth))
            x, y = 0.7 * (cause + x), 0.7 * (cause + y)
        if effect is not None:
            y = y + effect(standardized(x))
        return (sequence(x), sequence(y), z), {"size_factors": depth}

    return draw


def continuous(equations, n_given=1):
    def draw(rng):
        z = rng.normal(size=(N_CELLS, n_given))
        x, y = equations(z.sum(axis=1) / n_given**0.5, *rng.normal(size=(2, N_CELLS)))
        return (x, y, z), {}

    return draw


def standardized(values):
    return (values - values.mean()) / values.std()


COUNT_DESIGNS = {
    **{
        f"{design} {mean}": counts(design, mean)
        for design in ("marginal", "parent", "noisy parent")
        for mean in (0.7, 3, 20)
    },
    "line, parent": counts("parent", 3, lambda x: 0.2 * x),
    "U, parent": counts("parent", 3, lambda x: 0.3 * standardized(np.abs(x))),
    "line": counts("marginal", 3, lambda x: 0.2 * x),
    "U": counts("marginal", 3, lambda x: 0.3 * standardized(np.abs(x))),
}
CONTINUOUS_DESIGNS = {
    "linear": continuous(lambda z, a, b: (z + a, z + b), 3),
    "curved": continuous(lambda z, a, b: (z**2 + a, np.cos(2 * z) + b / 2)),
    "shared spread": continuous(lambda z, a, b: (z + a * np.exp(z / 2), z + b * np.exp(z / 2))),
    "saturating": continuous(lambda z, a, b: (np.tanh(2 * z + a), np.tanh(2 * z + b)), 2),
    "power, line": continuous(lambda z, a, b: (z + a, z + 0.12 * a + b)),
    "power, U": continuous(lambda z, a, b: (z + a, z + 0.3 * np.abs(z + a) + b)),
    "power, spread": continuous(lambda z, a, b: (z + a, z + b * (0.5 + np.abs(a)))),
}


def rejection_table(designs, tests):
    header("Test", *designs)
    for ci in tests:
        rates = []
        for number, draw in enumerate(designs.values()):
            rng = np.random.default_rng([1, number])
            samples = (draw(rng) for _ in range(RUNS_OF_SLOW_TESTS if ci in SLOW else RUNS))
            pvalues = [sccd.ci_test(*arrays, ci=ci, rng=rng, **options) for arrays, options in samples]
            rates.append(float(np.mean(np.array(pvalues) < 0.05)))
        row(f"`{ci}`", *rates)


def on_counts():
    rejection_table(COUNT_DESIGNS, TESTS.split())


def on_continuous_values():
    rejection_table(CONTINUOUS_DESIGNS, TESTS.split()[1:])


if __name__ == "__main__":
    run(on_counts, on_continuous_values)
