"""Balance two poles on one cart with no velocities given, so that the network needs memory.

The model and its figures are Wieland's (IJCNN 1991), without friction at the cart.
"""

import math

from neuro.neat import evolve

STEPS = 5000  # of 20 ms
POLES = (0.1, 0.5), (0.01, 0.05)  # kg, and m from the pivot to the middle
CART, GRAVITY, PIVOT_FRICTION = 1.0, 9.8, 2e-6
TRACK, LEAN = 2.4, math.radians(36)


def rates(state, force):
    mass, leans = CART, []
    for (m, length), angle, rate in zip(POLES, state[1:3], state[4:], strict=True):
        sin, cos = math.sin(angle), math.cos(angle)
        lean = PIVOT_FRICTION * rate / (m * length) - GRAVITY * sin
        force += m * length * rate**2 * sin + 0.75 * m * cos * lean
        mass += m * (1 - 0.75 * cos**2)
        leans.append((0.75 / length, cos, lean))
    return *state[3:], force / mass, *(-k * (force / mass * cos + lean) for k, cos, lean in leans)


def step(state, force, seconds=0.01):
    """By the midpoint method."""
    middle = [x + seconds / 2 * rate for x, rate in zip(state, rates(state, force), strict=True)]
    return [x + seconds * rate for x, rate in zip(state, rates(middle, force), strict=True)]


def cost(network):
    """The share of the steps that is left when the cart leaves the track or a pole falls."""
    network.reset()
    state = [0, math.radians(4.5), 0, 0, 0, 0]  # the cart's place and the two angles, and then their rates
    for done in range(STEPS):
        seen = state[0] / TRACK, state[1] / LEAN, state[2] / LEAN
        if max(map(abs, seen)) > 1:
            return 1 - done / STEPS
        force = 10 * min(max(float(network(seen)[0]), -1), 1)
        state = step(step(state, force), force)
    return 0.0


if __name__ == "__main__":
    result = evolve(cost, n_inputs=3, n_outputs=1, generations=1000, target=0, config={"recurrent": True})
    result.plot().savefig("double-pole.png")
    print(f"Balanced for {STEPS * (1 - result.cost):.0f} steps, after {len(result.history)} generations")
