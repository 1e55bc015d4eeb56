"""NEAT-DBM on Gymnasium's own tasks, tested on episodes that training never saw.

python examples/other_environments.py [ID ...]
"""

import sys

import gymnasium

import rip_env

for name in sys.argv[1:] or ["CartPole-v1", "Acrobot-v1"]:
    result = rip_env.evolve_policy(name, seed=0, episodes=2)

    env, policy, total = gymnasium.make(name), result.policy, 0.0
    for seed in range(100):
        observation, done = env.reset(seed=seed)[0], False
        policy.reset()
        while not done:
            observation, reward, terminated, truncated, _ = env.step(policy(observation))
            total, done = total + reward, terminated or truncated
    mean, threshold = total / 100, env.spec.reward_threshold
    print(f"{name}: {mean:.1f} after {len(result.history)} generations; reaches {threshold:g}: {mean >= threshold}")
