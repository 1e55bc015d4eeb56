"""Compare an evolved controller with the baselines under a push, and draw what it does."""

import rip_env

controller = rip_env.evolve_controller(seed=0, preset="ideal").controller

comparison = rip_env.compare({"NEAT-DBM": controller}, scenario="swing-up", push=(2.5, 2.0))
print(comparison.to_pandas().round(3).to_string(index=False))
comparison.plot().savefig("compare.png")

rip_env.plots.plot_recovery(controller).savefig("recovery.png")
rip_env.plots.animate(comparison.runs["NEAT-DBM"], "push.gif", size=240)
