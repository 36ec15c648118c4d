# cause: host_code
"""An actor-critic in JAX. Discounted returns are summed afresh for every time step, in Python."""

import time

import jax
import jax.numpy as jnp
import numpy as np

HORIZON, GAMMA = 1536, 0.99
rng = np.random.default_rng(0)


def objective(w, obs, actions, returns):
    out = jnp.tanh(jnp.tanh(obs @ w[0]) @ w[1]) @ w[2]
    logp = jnp.take_along_axis(jax.nn.log_softmax(out[:, :4]), actions[:, None], 1)[:, 0]
    advantage = returns - out[:, 4]
    return jnp.mean(0.5 * advantage**2 - logp * jax.lax.stop_gradient(advantage))


@jax.jit
def improve(w, obs, actions, returns):
    value, grads = jax.value_and_grad(objective)(w, obs, actions, returns)
    return jax.tree.map(lambda p, g: p - 1e-3 * g, w, grads), value


def to_go(rewards):
    out = []
    for t in range(len(rewards)):
        out.append(sum(GAMMA**k * r for k, r in enumerate(rewards[t:])))  # planted
    return np.array(out, np.float32)


def main():
    w = [jnp.asarray(rng.normal(0, 0.05, shape), jnp.float32) for shape in [(16, 512), (512, 512), (512, 5)]]
    episode, t0 = 0, time.time()
    while time.time() - t0 < 8:
        obs = rng.standard_normal((HORIZON, 16), np.float32)
        actions = rng.integers(4, size=HORIZON)
        rewards = (obs[:, 0] * (actions - 1.5) * 0.1).tolist()
        w, value = improve(w, obs, actions, to_go(rewards))
        episode += 1
        print(f"episode {episode} objective {float(value):.3f}")


if __name__ == "__main__":
    main()
