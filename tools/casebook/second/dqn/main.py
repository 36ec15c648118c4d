# cause: checkpointing
"""Q-learning on a toy world.

To survive pre-emption, it compresses the agent and its replay memory every 15 updates.
"""

import time

import numpy as np
from agent import Agent
from resume import stash

agent = Agent()
state = np.zeros(32, "float32")
t0 = time.time()
while time.time() - t0 < 8:
    action = agent.act(state)
    following = (0.9 * state + np.random.randn(32) * 0.1 + 0.01 * action).astype("float32")
    agent.remember(state, action, -abs(following.mean()), following)
    td = agent.learn()
    state = following
    if agent.t % 15 == 0:
        stash(agent, "agent.pkl.gz")
        print(f"t {agent.t} td {td:.4f}")
