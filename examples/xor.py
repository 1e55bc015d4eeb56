"""Evolve a network for XOR, which needs a hidden node."""

from neuro.neat import evolve, load

CASES = [((0, 0), 0), ((0, 1), 1), ((1, 0), 1), ((1, 1), 0)]


def cost(network):
    return sum((network(inputs)[0] - wanted) ** 2 for inputs, wanted in CASES)


if __name__ == "__main__":
    result = evolve(cost, n_inputs=2, n_outputs=1, target=0.1)
    result.network.save("xor.json", overwrite=True)
    result.network.plot(inputs=["a", "b"], outputs=["xor"]).savefig("xor.png")
    outputs = load("xor.json")([inputs for inputs, _ in CASES])[:, 0]
    print(f"After {len(result.history)} generations, the outputs are {outputs.round(2)}")
