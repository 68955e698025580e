"""Writes test/fixtures/sac-updates.json: two SAC updates, as PyTorch computes them in float64.

Run it with a Python that has torch: python scripts/make-sac-fixture.py
"""

import copy
import json
import math
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Normal, TanhTransform, TransformedDistribution

OBSERVATIONS, ROWS, HIDDEN = 4, 7, [9, 6]
LEARNING_RATE, AVERAGING, TEMPERATURE = 0.01, 0.2, 0.3


def network(inputs: int, outputs: int, layer_norm: bool) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, width in zip([inputs, *HIDDEN], HIDDEN, strict=False):
        layers += [nn.Linear(before, width), *([nn.LayerNorm(width)] if layer_norm else []), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(HIDDEN[-1], outputs))


def listed(values: Tensor) -> list[float]:
    return [float(f"{value:.8g}") for value in values.flatten().tolist()]


def named(prefix: str, members: list[nn.Sequential], part: str = "data") -> dict[str, list[float]]:
    """Weights, or their gradients, under Reins' names: input-major, with the members one after another."""
    found: dict[str, list[float]] = {}
    for member in members:
        index = -1
        for layer in member:
            is_linear = isinstance(layer, nn.Linear)
            index += is_linear
            for name, values in zip(
                ["weight", "bias"] if is_linear else ["gain", "shift"], layer.parameters(), strict=False
            ):
                found.setdefault(f"{prefix}.{index}.{name}", []).extend(listed(getattr(values, part).t()))
    return found


def make_case(actions: int, layer_norm: bool) -> dict[str, Any]:
    actor = network(OBSERVATIONS, 2 * actions, False)
    critics = [network(OBSERVATIONS + actions, 1, layer_norm) for _ in range(2)]
    targets = copy.deepcopy(critics)
    for values in nn.ModuleList(targets).parameters():
        values.data += 0.1 * torch.randn_like(values)
    log_temperature = torch.tensor(math.log(TEMPERATURE), requires_grad=True)
    groups = [nn.ModuleList(critics).parameters(), actor.parameters(), [log_temperature]]
    critic_adam, actor_adam, temperature_adam = (torch.optim.Adam(group, lr=LEARNING_RATE) for group in groups)

    def weights() -> dict[str, list[float]]:
        networks = named("actor", [actor]) | named("critics", critics) | named("target.critics", targets)
        return networks | {"logTemperature": listed(log_temperature)}

    def draw(observations: Tensor, radius: Tensor, angle: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_deviation = actor(observations).chunk(2, dim=1)
        deviation = log_deviation.clamp(-20, 2).exp()
        action = torch.tanh(mean + deviation * (-2 * radius.log()).sqrt() * torch.cos(2 * math.pi * angle))
        return action, TransformedDistribution(Normal(mean, deviation), TanhTransform()).log_prob(action).sum(1)

    def values_of(members: list[nn.Sequential], observations: Tensor, action: Tensor) -> list[Tensor]:
        return [member(torch.cat([observations, action], 1)).squeeze(1) for member in members]

    def descend(optimizer: torch.optim.Adam, loss: Tensor) -> None:
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    def update() -> dict[str, Any]:
        seen, following = torch.randn(2, ROWS, OBSERVATIONS)
        taken, rewards = torch.rand(ROWS, actions) * 2 - 1, torch.randn(ROWS)
        discounts = 0.99 * (torch.rand(ROWS) > 0.3)
        uniforms = torch.rand(4, ROWS, actions)
        temperature = log_temperature.exp().detach()

        with torch.no_grad():
            action, log_probability = draw(following, *uniforms[:2])
            lower = torch.minimum(*values_of(targets, following, action))
            wanted = rewards + discounts * (lower - temperature * log_probability)
        critic_loss = 0.5 * sum(nn.functional.mse_loss(value, wanted) for value in values_of(critics, seen, taken))
        descend(critic_adam, critic_loss)
        gradients = named("critics", critics, "grad")

        action, log_probability = draw(seen, *uniforms[2:])
        actor_loss = (temperature * log_probability - torch.minimum(*values_of(critics, seen, action))).mean()
        descend(actor_adam, actor_loss)
        temperature_loss = (-log_temperature.exp() * (log_probability.detach() - actions)).mean()
        descend(temperature_adam, temperature_loss)
        for target, online in zip(
            nn.ModuleList(targets).parameters(), nn.ModuleList(critics).parameters(), strict=True
        ):
            target.data.lerp_(online.data, AVERAGING)

        batch = {"observations": seen, "actions": taken, "rewards": rewards, "nextObservations": following}
        inputs = batch | {"discounts": discounts} | {f"uniform{index}": values for index, values in enumerate(uniforms)}
        losses = {"loss/critic": critic_loss, "loss/actor": actor_loss, "loss/temperature": temperature_loss}
        return {
            "inputs": {name: listed(values) for name, values in inputs.items()},
            "losses": {name: listed(loss) for name, loss in losses.items()},
            "gradients": gradients | named("actor", [actor], "grad") | {"logTemperature": listed(log_temperature.grad)},
            "weights": weights(),
        }

    settings = {"hidden": HIDDEN, "layerNorm": layer_norm, "batchSize": ROWS}
    return {
        "sizes": {"observation": OBSERVATIONS, "action": actions},
        "settings": settings | {"learningRate": LEARNING_RATE, "targetAveraging": AVERAGING},
        "weights": weights(),
        "updates": [update(), update()],
    }


torch.set_default_dtype(torch.float64)
torch.manual_seed(0)
cases = {"plain": make_case(3, False), "LayerNorm and one action": make_case(1, True)}
fixture = Path(__file__).parent.parent / "test" / "fixtures" / "sac-updates.json"
fixture.write_text(json.dumps({"torch": torch.__version__, "cases": cases}, separators=(",", ":")) + "\n")
