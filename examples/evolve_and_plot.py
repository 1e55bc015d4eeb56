"""Evolve a controller for the SRV02 rig, save it, and plot a swing-up."""

import rip_env

result = rip_env.evolve_controller("srv02", seed=0)
result.controller.save("srv02-controller.json", overwrite=True)

run = rip_env.simulate(result.controller, "srv02", "swing-up")
print(run)
run.plot().savefig("swing-up.png")
