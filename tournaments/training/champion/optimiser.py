"""SOAP (Vyas et al., 2024): Adam, along the axes in which a matrix's gradients are uncorrelated."""

import torch
from torch import Tensor

_MOMENTUM, _MEMORY = 0.5, 0.995
_STEPS_ON_ONE_BASIS = 40


class Soap:
    """For a stack of square matrices. Momentum is slight, since lag makes self-play circle."""

    def __init__(self, weights: Tensor) -> None:
        self.weights = weights
        self.state = {name: torch.zeros_like(weights) for name in ("mean", "squares")}
        for side in ("inputs", "outputs"):
            self.state[side] = torch.zeros_like(weights)  # the gradients' covariance
            self.state[f"{side}_axes"] = torch.eye(weights.shape[-1]).expand_as(weights).clone()

    @torch.no_grad()
    def step(self, gradient: Tensor, rate: float, number: int) -> None:
        """`number` counts the steps from 1."""
        state = self.state
        if number % 2:
            state["inputs"].lerp_(gradient @ gradient.mT, 2 * (1 - _MEMORY))
            state["outputs"].lerp_(gradient.mT @ gradient, 2 * (1 - _MEMORY))
        if number % _STEPS_ON_ONE_BASIS == 1:
            self._turn_axes()
        left, right = state["inputs_axes"], state["outputs_axes"]
        turned = left.mT @ gradient @ right
        state["mean"].lerp_(turned, 1 - _MOMENTUM)
        state["squares"].lerp_(turned.square(), max(1 - _MEMORY, 1 / number))
        sizes = state["squares"].sqrt()
        change = state["mean"] / (sizes + 1e-2 * sizes.mean(dim=(-1, -2), keepdim=True) + 1e-20)
        self.weights.sub_(left @ change @ right.mT, alpha=rate)

    def _turn_axes(self) -> None:
        """Take the covariances' eigenvectors, and carry Adam's averages over to them."""
        state, turns = self.state, []
        for side in ("inputs", "outputs"):
            covariance = state[side].double()
            axes = torch.linalg.eigh(covariance).eigenvectors.float()
            turns.append(axes.mT @ state[f"{side}_axes"])
            state[f"{side}_axes"] = axes.contiguous()
        state["mean"] = turns[0] @ state["mean"] @ turns[1].mT
        state["squares"] = turns[0].square() @ state["squares"] @ turns[1].square().mT
