"""One whole SAC update in PyTorch, with sampling, captured as one CUDA graph. On the CPU it runs eagerly.

Settings: observations, actions, hidden (a list), batch, device. The critics share their products, Adam is fused, and
the result is awaited only every tenth update.
"""

import itertools
import math

import torch
from turns import settings, take_turns

OBSERVATIONS, ACTIONS, HIDDEN, BATCH = (settings[key] for key in ("observations", "actions", "hidden", "batch"))
DISCOUNT, AVERAGING, REPLAY_ROWS = 0.99, 0.005, 100_000
ON_GPU = settings["device"] == "cuda"
torch.set_default_device(settings["device"])

Network = list[torch.Tensor]


def new_networks(members: int, inputs: int, outputs: int) -> Network:
    layers = [
        (torch.empty(members, rows, columns).uniform_(-1, 1) / rows**0.5, torch.zeros(members, 1, columns))
        for rows, columns in itertools.pairwise([inputs, *HIDDEN, outputs])
    ]
    return [tensor.requires_grad_() for layer in layers for tensor in layer]


def forward(network: Network, rows: torch.Tensor) -> torch.Tensor:
    x = rows.expand(len(network[0]), -1, -1)
    for index in range(0, len(network), 2):
        x = torch.baddbmm(network[index + 1], x.relu() if index else x, network[index])
    return x


def sample(observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    mean, log_std = forward(actor, observations)[0].chunk(2, dim=1)
    log_std = log_std.clamp(-20, 2)
    noise = torch.randn_like(mean)
    actions = torch.tanh(mean + log_std.exp() * noise)
    log_density = -0.5 * (noise**2 + math.log(2 * math.pi)) - log_std - torch.log(1 - actions**2 + 1e-6)
    return actions, log_density.sum(dim=1, keepdim=True)


def soft_value(network: Network, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    actions, log_density = sample(observations)
    lower = forward(network, torch.cat([observations, actions], dim=1)).amin(dim=0)
    return lower - log_temperature.detach().exp() * log_density, log_density


def descend(optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimizer.zero_grad()
    loss.backward(inputs=optimizer.param_groups[0]["params"])
    optimizer.step()


def update() -> None:
    rows = replay[torch.randint(REPLAY_ROWS, (BATCH,))]
    pairs, rewards, continues, next_observations = rows.split([OBSERVATIONS + ACTIONS, 1, 1, OBSERVATIONS], dim=1)
    with torch.no_grad():
        wanted = rewards + DISCOUNT * continues * soft_value(targets, next_observations)[0]
    descend(critic_adam, (forward(critics, pairs) - wanted).square().mean())
    value, log_density = soft_value(critics, pairs[:, :OBSERVATIONS])
    descend(actor_adam, -value.mean())
    descend(temperature_adam, log_temperature.exp() * (ACTIONS - log_density.detach().mean()))
    with torch.no_grad():
        torch._foreach_lerp_(targets, critics, AVERAGING)


def captured() -> torch.cuda.CUDAGraph:
    # Capture needs the optimisers' state to exist already, made on a stream other than the default.
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            update()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        update()
    return graph


actor = new_networks(1, OBSERVATIONS, 2 * ACTIONS)
critics = new_networks(2, OBSERVATIONS + ACTIONS, 1)
targets = [tensor.detach().clone() for tensor in critics]
log_temperature = torch.zeros((), requires_grad=True)
actor_adam, critic_adam, temperature_adam = (
    torch.optim.Adam(weights, 3e-4, fused=True, capturable=ON_GPU) for weights in (actor, critics, [log_temperature])
)
replay = torch.empty(REPLAY_ROWS, 2 * OBSERVATIONS + ACTIONS + 2).uniform_(-1, 1)
step = captured().replay if ON_GPU else update


def update_ten_times() -> int:
    for _ in range(10):
        step()
    log_temperature.item()
    return 10


take_turns(update_ten_times)
