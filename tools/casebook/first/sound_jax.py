# cause: none
"""An MLP in plain JAX: one shape, compiled once, with the loss fetched now and then."""

import time

import jax
import jax.numpy as jnp
import numpy as np


def predict(params, x):
    for w in params[:-1]:
        x = jax.nn.relu(x @ w)
    return x @ params[-1]


@jax.jit
def train_step(params, x):
    loss, grads = jax.value_and_grad(lambda p: jnp.mean((predict(p, x) - jnp.sin(x)) ** 2))(params)
    return [w - 0.1 * g for w, g in zip(params, grads)], loss


rng = np.random.default_rng(0)
params = [jnp.asarray(rng.standard_normal((512, 512), np.float32) / 23) for _ in range(4)]
data = [jnp.asarray(rng.standard_normal((512, 512), np.float32)) for _ in range(10)]
t0, epoch = time.time(), 0
while time.time() - t0 < 8:
    for batch in data:
        params, loss = train_step(params, batch)
    epoch += 1
    print(f"epoch {epoch}, loss {loss:.4f}")
