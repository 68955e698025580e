"""Writes test/fixtures/import: small policies as other tools save them, and the actions that those tools give.

Run it with a Python that has stable-baselines3, onnx, onnxscript and onnxruntime:
python scripts/make-import-fixtures.py
"""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
from torch import Tensor, nn

FOLDER = Path(__file__).parent.parent / "test/fixtures/import"
ACTIVATIONS = [
    "Tanh",
    "ELU",
    "LeakyReLU",
    "SELU",
    "CELU",
    "GELU",
    "SiLU",
    "Mish",
    "Sigmoid",
    "Softplus",
    "Softsign",
    "Hardswish",
    "Hardtanh",
    "ReLU6",
]
OBSERVATIONS, ACTIONS = 6, 2

random = np.random.default_rng(0)
expected: dict[str, Any] = {}


def note(name: str, observations: np.ndarray, actions: np.ndarray, **more: Any) -> None:
    expected[name] = {"observations": observations.tolist(), "actions": actions.tolist(), **more}


def save(model: Any, name: str) -> None:
    """Leaves out the optimisers and the notes on this machine, which only take room."""
    model.save(file := io.BytesIO())
    with zipfile.ZipFile(file) as saved, zipfile.ZipFile(FOLDER / name, "w", zipfile.ZIP_DEFLATED) as kept:
        for entry in ["data", "policy.pth"]:
            kept.writestr(entry, saved.read(entry))


def save_sac(name: str, model: SAC, steps: int, spread: float = 1) -> None:
    model.learn(steps)
    with torch.no_grad():
        for weight in model.actor.parameters():
            weight *= spread
    save(model, name)
    observations = random.normal(0, 2, (12, *model.observation_space.shape)).astype(np.float32)
    normalizer = model.get_vec_normalize_env()
    seen = normalizer.normalize_obs(observations) if normalizer else observations
    space = model.action_space
    note(
        name, observations, model.predict(seen, deterministic=True)[0], low=space.low.tolist(), high=space.high.tolist()
    )


def sac(env: Any = "Pendulum-v1", *, sde: bool = False, **policy: Any) -> SAC:
    return SAC("MlpPolicy", env, use_sde=sde, seed=0, batch_size=16, policy_kwargs={"net_arch": [5], **policy})


def stable_baselines3() -> None:
    trained = SAC("MlpPolicy", "Pendulum-v1", learning_rate=3e-3, seed=0, policy_kwargs={"net_arch": [32, 32]})
    save_sac("sb3-pendulum.zip", trained, 6000)
    env, returns = gymnasium.make("Pendulum-v1"), []
    for seed in range(3):
        observation, total = env.reset(seed=seed)[0], 0.0
        for _ in range(200):
            observation, reward, *_ = env.step(trained.predict(observation, deterministic=True)[0])
            total += float(reward)
        returns.append(total)
    expected["sb3-pendulum.zip"]["returns"] = returns

    (FOLDER / "normalized").mkdir(exist_ok=True)
    normalizer = VecNormalize(make_vec_env("Reacher-v5", 2, seed=0), clip_obs=3)
    save_sac("normalized/sb3.zip", sac(normalizer), 200)
    normalizer.save(str(FOLDER / "normalized/vecnormalize.pkl"))

    lopsided = gymnasium.wrappers.RescaleAction(gymnasium.make("Pendulum-v1"), np.float32(-0.17), np.float32(1.75))
    save_sac("sb3-deep.zip", sac(lopsided, net_arch={"pi": [7, 1, 4], "qf": [2]}, activation_fn=nn.Tanh), 120)
    save_sac("sb3-linear.zip", sac(net_arch=[]), 120)
    save_sac("sb3-sde.zip", sac(sde=True), 120, spread=4)
    save_sac("sb3-sde-clip.zip", sac(sde=True, clip_mean=0.5), 120, spread=4)
    save_sac("sb3-sde-unclipped.zip", sac(sde=True, clip_mean=0.0), 120, spread=4)

    # The same weights serve every activation, so the tests change only its name in this file.
    save_sac("sb3-activation.zip", base := sac(activation_fn=nn.Tanh), 0, spread=2)
    observations = np.array(expected["sb3-activation.zip"]["observations"], np.float32)
    for name in ACTIVATIONS:
        model = sac(activation_fn=getattr(nn, name))
        model.actor.load_state_dict(base.actor.state_dict())
        actions = model.predict(observations, deterministic=True)[0]
        expected["sb3-activation.zip"].setdefault("activations", {})[name] = actions.tolist()

    save(sac(activation_fn=nn.PReLU), "refused-prelu.zip")
    save(PPO("MlpPolicy", "Pendulum-v1", policy_kwargs={"net_arch": [2]}), "refused-ppo.zip")
    goals = gymnasium.make("Pendulum-v1")
    space = gymnasium.spaces.Dict({"state": goals.observation_space})
    goals = gymnasium.wrappers.TransformObservation(goals, lambda state: {"state": state}, space)
    save(SAC("MultiInputPolicy", goals, policy_kwargs={"net_arch": [2]}), "refused-dict.zip")


def note_onnx(name: str) -> None:
    session = onnxruntime.InferenceSession(FOLDER / name)
    observations = random.normal(0, 2, (12, OBSERVATIONS)).astype(np.float32)
    port = session.get_inputs()[0].name
    note(name, observations, np.array([session.run(None, {port: row[None]})[0][0] for row in observations]))


class Normalized(nn.Module):
    """An actor behind running statistics, as RSL-RL trains it for Isaac Lab."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.randn(1, OBSERVATIONS))
        self.register_buffer("deviation", torch.rand(1, OBSERVATIONS) + 0.2)
        self.actor = nn.Sequential(
            nn.Linear(OBSERVATIONS, 16), nn.ELU(), nn.Linear(16, 9), nn.ELU(), nn.Linear(9, ACTIONS)
        )
        self.actor[-1].weight.data *= 6

    def forward(self, observation: Tensor) -> Tensor:
        return self.actor((observation - self.mean) / (self.deviation + 0.01))


class Assorted(nn.Module):
    """What people add to an actor: an encoder on part of the input, norms, other activations, a split head."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(3, 5, bias=False), nn.LayerNorm(5), nn.GELU(), nn.Dropout())
        self.norm = nn.BatchNorm1d(10)
        self.norm.running_mean.normal_()
        self.norm.running_var.uniform_(0.5, 2)
        self.activations = nn.ModuleList(
            [nn.GELU("tanh"), nn.PReLU(), nn.ELU(0.5), nn.LeakyReLU(0.2), nn.Hardsigmoid()]
        )
        self.activations.extend(getattr(nn, name)() for name in ("SELU", "SiLU", "Mish", "Hardswish", "Softsign"))
        self.head = nn.Linear(10, 2 * ACTIONS, bias=False)

    def forward(self, observation: Tensor) -> Tensor:
        observation = observation.clamp(-3, 3).flatten(1)
        parts = [self.encoder(observation[:, -3:]), observation[:, ::2], observation[:, [5, 0]]]
        features = self.norm(torch.cat(parts, -1).view(observation.shape[0], -1))
        features = sum(activation(features) for activation in self.activations) / 4
        return self.head(features.unsqueeze(0)).squeeze(0).chunk(2, -1)[0]


class Recurrent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.memory = nn.LSTM(OBSERVATIONS, ACTIONS)

    def forward(self, observation: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        action, (hidden, cell) = self.memory(observation.unsqueeze(0), (hidden, cell))
        return action.squeeze(0), hidden, cell


def export(module: nn.Module, name: str, *state: Tensor, **options: Any) -> None:
    names = {"input_names": ["obs"], "output_names": ["actions"]}
    torch.onnx.export(module.eval(), (torch.zeros(1, OBSERVATIONS), *state), FOLDER / name, **names, **options)
    # The newer exporter notes the path and line that each node came from.
    model = onnx.load(FOLDER / name, load_external_data=False)
    for part in [model.graph, *model.graph.node]:
        del part.metadata_props[:]
    (FOLDER / name).write_bytes(model.SerializeToString())


def pytorch() -> None:
    torch.manual_seed(0)
    batched = {"dynamic_axes": {"obs": {0: "batch"}}}
    for name, module, options in [
        ("isaac-lab-11.onnx", Normalized(), {"opset_version": 11, "dynamo": False}),
        ("isaac-lab-18.onnx", Normalized(), {"opset_version": 18, "dynamo": True}),
        ("assorted-11.onnx", Assorted(), {"opset_version": 11, "dynamo": False, **batched}),
        ("assorted-20.onnx", Assorted(), {"opset_version": 20, "dynamo": True, "external_data": False}),
    ]:
        export(module, name, **options)
        note_onnx(name)
    state = torch.zeros(1, 1, ACTIONS)
    export(Recurrent(), "refused-lstm.onnx", state, state, opset_version=11, dynamo=False)


def playground() -> None:
    """The operators, in order, that tf2onnx makes of a Brax actor for MuJoCo Playground."""
    nodes, tensors = [], []

    def add(operator: str, *inputs: str | np.ndarray) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                tensors.append(
                    numpy_helper.from_array(value.astype(np.float32), f"mlp/ReadVariableOp_{len(tensors)}:0")
                )
            names.append(value if isinstance(value, str) else tensors[-1].name)
        nodes.append(helper.make_node(operator, names, [f"mlp/{operator}_{len(nodes)}:0"]))
        return str(nodes[-1].output[0])

    value = add("Mul", add("Sub", "obs", random.normal(size=OBSERVATIONS)), random.uniform(0.5, 2, OBSERVATIONS))
    for before, width in [(OBSERVATIONS, 16), (16, 8)]:
        value = add("Gemm", value, random.normal(0, before**-0.5, (before, width)), random.normal(size=width))
        value = add("Mul", value, add("Sigmoid", value))
    value = add("Gemm", value, random.normal(0, 0.3, (8, 2 * ACTIONS)), random.normal(size=2 * ACTIONS))
    nodes.append(helper.make_node("Split", [value], ["split:0", "split:1"], axis=-1))
    nodes.append(helper.make_node("Tanh", ["split:0"], ["continuous_actions"]))
    source = helper.make_tensor_value_info("obs", onnx.TensorProto.FLOAT, [1, OBSERVATIONS])
    result = helper.make_tensor_value_info("continuous_actions", onnx.TensorProto.FLOAT, [1, ACTIONS])
    opsets = [helper.make_opsetid("", 11), helper.make_opsetid("ai.onnx.ml", 2)]
    graph = helper.make_graph(nodes, "tf2onnx", [source], [result], tensors)
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=6), FOLDER / "playground.onnx")
    note_onnx("playground.onnx")


torch.set_num_threads(1)
FOLDER.mkdir(exist_ok=True)
pytorch()
playground()
stable_baselines3()
(FOLDER / "expected.json").write_text(json.dumps(expected))
