# cause: compilation
"""Labels residues with attention, in JAX.

Batches are not padded to fixed lengths, so most new ones compile again.
"""

import time

import jax
import jax.numpy as jnp
import numpy as np

rng = np.random.default_rng(0)
SHAPES = {"embed": (21, 64), "q": (64, 64), "k": (64, 64), "v": (64, 64), "out": (64, 3)}


def loss_fn(params, residues, labels):
    h = params["embed"][residues]
    scores = (h @ params["q"]) @ (h @ params["k"]).swapaxes(1, 2) / 8
    h = h + jax.nn.softmax(scores) @ (h @ params["v"])
    return -(jax.nn.log_softmax(h @ params["out"]) * jax.nn.one_hot(labels, 3)).sum(-1).mean()


@jax.jit
def train_step(params, residues, labels):
    loss, grads = jax.value_and_grad(loss_fn)(params, residues, labels)
    return jax.tree.map(lambda p, g: p - 0.1 * g, params, grads), loss


def families():
    while True:
        length = rng.integers(100, 300)
        for _ in range(6):
            residues = rng.integers(21, size=(16, length))
            yield residues, residues % 3


params = {name: jnp.asarray(rng.normal(0, 0.1, shape).astype("float32")) for name, shape in SHAPES.items()}
history = []
start = time.time()
for residues, labels in families():
    params, loss = train_step(params, residues, labels)  # planted
    history.append(float(loss))
    if len(history) % 12 == 0:
        print(f"step {len(history)} loss {np.mean(history[-12:]):.4f}")
    if time.time() - start > 8:
        break
