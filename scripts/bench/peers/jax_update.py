"""One whole SAC update as one jitted function: twin critics, actor, temperature, Adam and target averaging.

Settings: observations, actions, hidden (a list), batch. The batch is already on the device, the state is donated, and
the result is awaited only every tenth update.
"""

import functools
import itertools

import jax
import jax.numpy as jnp
import optax
from turns import settings, take_turns

OBSERVATIONS, ACTIONS, HIDDEN, BATCH = (settings[key] for key in ("observations", "actions", "hidden", "batch"))
DISCOUNT, AVERAGING = 0.99, 0.005
adam = optax.adam(3e-4)
keys = iter(jax.random.split(jax.random.key(0), 100))


def new_network(inputs, outputs):
    return [
        (jax.random.uniform(next(keys), (rows, columns), minval=-1) / rows**0.5, jnp.zeros(columns))
        for rows, columns in itertools.pairwise([inputs, *HIDDEN, outputs])
    ]


def forward(network, x):
    for weights, bias in network[:-1]:
        x = jax.nn.relu(x @ weights + bias)
    weights, bias = network[-1]
    return x @ weights + bias


def values(critics, observations, actions):
    inputs = jnp.concatenate([observations, actions], axis=1)
    return [forward(critic, inputs)[:, 0] for critic in critics]


def sample(actor, observations, key):
    mean, log_std = jnp.split(forward(actor, observations), 2, axis=1)
    log_std = jnp.clip(log_std, -20, 2)
    noise = jax.random.normal(key, mean.shape)
    actions = jnp.tanh(mean + jnp.exp(log_std) * noise)
    log_density = -0.5 * (noise**2 + jnp.log(2 * jnp.pi)) - log_std - jnp.log(1 - actions**2 + 1e-6)
    return actions, log_density.sum(axis=1)


def descend(trained, gradients):
    weights, moments = trained
    changes, moments = adam.update(gradients, moments)
    return optax.apply_updates(weights, changes), moments


@functools.partial(jax.jit, donate_argnums=0)
def update(state, batch):
    actor, critics, log_temperature, targets, key = state
    observations, actions, rewards, continues, next_observations = batch
    key, next_key, actor_key = jax.random.split(key, 3)
    temperature = jnp.exp(log_temperature[0])

    next_actions, next_log_density = sample(actor[0], next_observations, next_key)
    next_value = jnp.minimum(*values(targets, next_observations, next_actions)) - temperature * next_log_density
    wanted = rewards + DISCOUNT * continues * next_value

    def critic_loss(weights):
        return sum(0.5 * jnp.mean((value - wanted) ** 2) for value in values(weights, observations, actions))

    critics = descend(critics, jax.grad(critic_loss)(critics[0]))

    def actor_loss(weights):
        chosen, log_density = sample(weights, observations, actor_key)
        value = jnp.minimum(*values(critics[0], observations, chosen))
        return jnp.mean(temperature * log_density - value), -log_density.mean()

    gradients, entropy = jax.grad(actor_loss, has_aux=True)(actor[0])
    targets = optax.incremental_update(critics[0], targets, AVERAGING)
    return descend(actor, gradients), critics, descend(log_temperature, entropy + ACTIONS), targets, key


def with_moments(weights):
    return weights, adam.init(weights)


def normal(*shape):
    return jax.random.normal(next(keys), shape)


twins = [new_network(OBSERVATIONS + ACTIONS, 1) for _ in range(2)]
state = (
    with_moments(new_network(OBSERVATIONS, 2 * ACTIONS)),
    with_moments(twins),
    with_moments(jnp.zeros(())),
    jax.tree.map(jnp.copy, twins),
    next(keys),
)
seen, next_seen = normal(BATCH, OBSERVATIONS), normal(BATCH, OBSERVATIONS)
transitions = seen, jnp.tanh(normal(BATCH, ACTIONS)), normal(BATCH), jnp.ones(BATCH), next_seen


def update_ten_times() -> int:
    global state
    for _ in range(10):
        state = update(state, transitions)
    jax.block_until_ready(state)
    return 10


take_turns(update_ten_times)
