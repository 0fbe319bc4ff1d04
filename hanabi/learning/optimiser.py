"""SOAP (Vyas and others, 2024): Adam, run in the eigenbasis of each weight matrix's gradients.

The features are strongly correlated and very unequal in how often they fire, and Adam alone needs many times
the samples to get past that. The extra cost is a few matrix products a step.
"""

import torch
from torch import Tensor

_BETA_1, _BETA_2 = 0.9, 0.99
_COVARIANCE_PERIOD, _COVARIANCE_WEIGHT = 4, 0.03
_EARLY_REFRESHES, _REFRESH_PERIOD = (1, 5, 13, 29, 61), 128


class _Basis(torch.nn.Module):
    """The eigenvectors of the gradients' covariance along one side of a matrix."""

    covariance: Tensor
    vectors: Tensor

    def __init__(self, size: int, like: Tensor) -> None:
        super().__init__()
        self.register_buffer("covariance", torch.zeros(size, size, device=like.device))
        self.register_buffer("vectors", torch.eye(size, device=like.device, dtype=like.dtype))

    def accumulate(self, gradient: Tensor) -> None:
        self.covariance.lerp_((gradient @ gradient.T).float(), _COVARIANCE_WEIGHT)

    def refresh(self) -> Tensor:
        """Recompute the eigenvectors, and return the rotation from the old basis to the new."""
        scaled = self.covariance / (self.covariance.trace() + 1e-30)
        scaled.diagonal().add_(1e-7)
        vectors = torch.linalg.eigh(scaled.cpu()).eigenvectors.to(scaled.device)
        rotation = vectors.T @ self.vectors.float()
        self.vectors.copy_(vectors)
        return rotation


class _MatrixState(torch.nn.Module):
    """The optimiser's state for one weight matrix. Adam's two moments are kept in the rotated basis."""

    precise: Tensor  # master weights in float32, since bfloat16 would round small steps away
    mean: Tensor  # the first moment
    square: Tensor  # the second moment

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.rows, self.columns = (_Basis(size, weight) for size in weight.shape)
        self.register_buffer("precise", weight.to(torch.float32, copy=True))
        self.register_buffer("mean", torch.zeros_like(self.precise))
        self.register_buffer("square", torch.zeros_like(self.precise))

    def direction(self, gradient: Tensor, accumulates: bool, refreshes: bool) -> Tensor:
        if accumulates:
            self.rows.accumulate(gradient)
            self.columns.accumulate(gradient.T)
        if refreshes:
            left, right = self.rows.refresh(), self.columns.refresh()
            self.mean.copy_(left @ self.mean @ right.T)
            self.square.copy_(left.square() @ self.square @ right.T.square())
        rows, columns = self.rows.vectors, self.columns.vectors
        rotated = (rows.T @ gradient @ columns).float()
        self.mean.lerp_(rotated, 1 - _BETA_1)
        self.square.lerp_(rotated.square_().add_(1e-20), 1 - _BETA_2)
        return rows @ torch.rsqrt(self.square, out=rotated).mul_(self.mean).to(rows.dtype) @ columns.T


class SOAP(torch.nn.Module):
    """The optimiser of some networks. It is a module, so that `state_dict` holds all that a resumed run needs."""

    steps: Tensor

    def __init__(self, *networks: torch.nn.Module | None) -> None:
        super().__init__()
        self._weights = [weight for network in networks if network is not None for weight in network.parameters()]
        self._states = [_MatrixState(weight.data) for weight in self._weights]
        self.states = torch.nn.ModuleList(self._states)
        self.register_buffer("steps", torch.zeros((), dtype=torch.int64))

    @staticmethod
    def accumulates(step: int) -> bool:
        """Whether this step, counted from 1, updates the covariances."""
        return step % _COVARIANCE_PERIOD == 1

    @staticmethod
    def is_routine(step: int) -> bool:
        """Whether this step comes after the warm-up, and keeps the eigenvectors as they are."""
        return step > _EARLY_REFRESHES[-1] and step % _REFRESH_PERIOD != 0

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """Apply the gradients and clear them."""
        step = int(self.steps.add_(1))
        learning_rate *= min(step / 30, 1) * (1 - _BETA_2**step) ** 0.5  # warm-up and bias correction
        refreshes = step in _EARLY_REFRESHES or step % _REFRESH_PERIOD == 0
        for weight, state in zip(self._weights, self._states, strict=True):
            assert weight.grad is not None
            direction = state.direction(weight.grad, self.accumulates(step), refreshes)
            weight.copy_(state.precise.add_(direction.float(), alpha=-learning_rate))
            weight.grad = None
