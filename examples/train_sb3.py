"""Train PPO, plot it beside NEAT-DBM and the baselines, and export it to C.

pip install ".[agents]"; python examples/train_sb3.py [STEPS]
"""

import sys

import rip_env
import rip_env.sb3

model = rip_env.sb3.train_ppo("qube-servo-2", seed=0, steps=int(sys.argv[1]) if sys.argv[1:] else 1_500_000)
agent = rip_env.sb3.to_controller(model)

comparison = rip_env.compare({"PPO": agent, "NEAT-DBM": rip_env.evolve_controller(preset="ideal").controller})
print(comparison.to_pandas().round(3).to_string(index=False))
comparison.plot().savefig("ppo.png")
rip_env.export_c(agent, "ppo.h", force=True)  # it was trained on an ideal rig, so it may fail its verdict
