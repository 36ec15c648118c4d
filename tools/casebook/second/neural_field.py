# cause: none
"""A sound fit of a neural field in JAX:
one compiled step of fixed shape, and now and then a score and a save.
"""

import pickle
import time

import jax
import jax.numpy as jnp
import numpy as np

rng = np.random.default_rng(0)


def field(theta, xy):
    for w in theta[:-1]:
        xy = jnp.sin(xy @ w)
    return xy @ theta[-1]


@jax.jit
def mse(theta, xy, colour):
    return jnp.mean((field(theta, xy) - colour) ** 2)


@jax.jit
def update(theta, velocity, xy, colour):
    grads = jax.grad(mse)(theta, xy, colour)
    velocity = jax.tree.map(lambda v, g: 0.9 * v + g, velocity, grads)
    return jax.tree.map(lambda w, v: w - 0.01 * v, theta, velocity), velocity


def pixels(n):
    xy = rng.uniform(-1, 1, (n, 2)).astype("float32")
    return xy, np.sin(5 * xy[:, :1]) * np.cos(3 * xy[:, 1:])


theta = [
    rng.normal(0, a**-0.5, (a, b)).astype("float32") for a, b in [(2, 256), (256, 256), (256, 256), (256, 1)]
]
velocity = [np.zeros_like(w) for w in theta]
heldout = pixels(4096)
n, tic = 0, time.time()
while time.time() - tic < 12:
    theta, velocity = update(theta, velocity, *pixels(2048))
    n += 1
    if n % 50 == 0:
        print(f"{n}: psnr {-10 * np.log10(float(mse(theta, *heldout))):.2f}")
    if n % 200 == 0:
        with open("field.pkl", "wb") as f:
            pickle.dump(jax.device_get(theta), f)
