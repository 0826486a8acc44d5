"""DAGMA's two models of all nodes at once, with their gradients written out.

A model keeps its parameters in one flat array. ``inputs`` is a view of its first part, of shape
parents × units × children: the weights that the penalties act on.
"""

import numpy as np

from sccd._engine.scores.moments import Moments

_N_UNITS = 10
# Unbounded output weights would let the penalised input weights shrink to nothing at no cost in fit.
_LARGEST_OUTPUT = 2
# Units start bent, since near 0 the sigmoid is a line and cannot see a relation that is not monotone.
_INPUT_SPREAD, _BIAS_SPREAD = 2, 1.5
_BATCH_ROWS = 256
_SMALLEST_VARIANCE = 1e-6


class Linear:
    """Least squares, from the covariance of the rows in which each child is not perturbed."""

    def __init__(self, values: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> None:
        size = values.shape[1]
        self.parameters = np.zeros(size * size)
        self.inputs = self.parameters.reshape(size, 1, size)
        self._moments = Moments.of(values, targets, size)

    def gradient(self) -> np.ndarray:
        """Of half the summed residual variances."""
        covariances, matrix_of, _ = self._moments
        residuals = self.inputs[:, 0] - np.eye(len(self.inputs))
        gradient = covariances[0] @ residuals
        for child in np.flatnonzero(matrix_of):
            gradient[:, child] = covariances[matrix_of[child]] @ residuals[:, child]
        return gradient.ravel()


class Perceptrons:
    """For each node, one hidden layer of sigmoid units. Gradients come from a seeded batch of rows."""

    def __init__(self, values: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> None:
        size = values.shape[1]
        self.parameters = np.zeros((size + 2) * _N_UNITS * size + size, np.float32)
        self._first, self._outputs, self._offsets = self._parts(self.parameters, size)
        self.inputs = self._first[:size].reshape(size, _N_UNITS, size)
        self.inputs[:] = rng.normal(0, _INPUT_SPREAD / np.sqrt(_N_UNITS * size), self.inputs.shape)
        self._first[size] = rng.normal(0, _BIAS_SPREAD, _N_UNITS * size)
        self._outputs[:] = rng.uniform(-1, 1, self._outputs.shape)
        # Shuffled once, so that evenly spaced rows are a random batch. The last column carries the biases.
        rows = rng.permutation(len(values))
        self._rows = np.ones((len(values), size + 1), np.float32)
        self._rows[:, :size] = values[rows]
        self._scored = targets[rows, None] != np.arange(size)
        self._n_batches, self._step = max(len(values) // _BATCH_ROWS, 1), 0

    @staticmethod
    def _parts(flat: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        layers = flat[:-size].reshape(size + 2, -1)
        return layers[:-1], layers[-1].reshape(_N_UNITS, size), flat[-size:]

    def gradient(self) -> np.ndarray:
        """Of p / 2 times the logarithm of the summed squared errors."""
        np.clip(self._outputs, -_LARGEST_OUTPUT, _LARGEST_OUTPUT, out=self._outputs)
        self._step += 1
        batch = slice(self._step % self._n_batches, None, self._n_batches)
        rows, size = self._rows[batch], len(self._offsets)
        # The sigmoid is (1 + tanh(z / 2)) / 2, and its constant is left to the offsets.
        units = np.tanh((rows / 2) @ self._first).reshape(len(rows), _N_UNITS, size)
        errors = np.einsum("ruc,uc->rc", units, self._outputs / 2) + self._offsets - rows[:, :size]
        errors *= self._scored[batch]
        errors *= size / (np.vdot(errors, errors) + _SMALLEST_VARIANCE * errors.size)

        gradient = np.empty_like(self.parameters)
        first, outputs, offsets = self._parts(gradient, size)
        outputs[:] = np.einsum("ruc,rc->uc", units, errors) / 2
        offsets[:] = errors.sum(axis=0)
        units *= units
        units -= 1
        units *= errors[:, None]
        np.matmul(rows.T, units.reshape(len(rows), -1), out=first)
        first *= self._outputs.ravel() / -4
        return gradient
