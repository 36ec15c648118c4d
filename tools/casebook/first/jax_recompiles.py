# cause: compilation
"""Sequences are padded to the longest of their batch, so nearly each batch has a shape that is new to jit."""

import time

import jax
import jax.numpy as jnp
import numpy as np

rng = np.random.default_rng(0)


def loss_fn(params, x, y):
    hidden = jnp.tanh(jnp.tanh(x @ params["w1"]) @ params["w2"]).mean(1)
    return jnp.mean((hidden @ params["w3"] - y) ** 2)


@jax.jit
def update(params, x, y):
    loss, grads = jax.value_and_grad(loss_fn)(params, x, y)
    return jax.tree.map(lambda p, g: p - 0.01 * g, params, grads), loss


def main():
    shapes = {"w1": (32, 512), "w2": (512, 512), "w3": (512,)}
    params = {name: jnp.asarray(rng.normal(0, 0.05, shape), jnp.float32) for name, shape in shapes.items()}
    start = time.time()
    for step in range(100_000):
        x = rng.standard_normal((4, rng.integers(100, 900), 32), np.float32)
        params, loss = update(params, x, x.mean((1, 2)))  # planted
        print(f"step {step} length {x.shape[1]} loss {float(loss):.5f}")
        if time.time() - start > 6:
            break


main()
