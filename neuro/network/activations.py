"""The eleven activations of NEAT-DBM."""

from neuro.compiled.elementary import exp, sincos_turns
from neuro.compiled.jit import inline
from neuro.compiled.lanes import Lanes, exceeds, maximum

NAMES = ("linear", "step", "sin", "gauss", "tanh", "logistic", "negate", "abs", "relu", "cos", "square")
LINEAR, STEP, SIN, GAUSS, TANH, LOGISTIC, NEGATE, ABS, RELU, COS, SQUARE = range(len(NAMES))
LEAKY = 128  # added to a packed node's activation


@inline
def activate(activation: int, x: Lanes) -> Lanes:
    if activation == LINEAR:
        return x
    if activation == STEP:
        return exceeds(x, 0.0)
    if activation == SIN:
        return sincos_turns(0.5 * x)[0]  # sin πx
    if activation == GAUSS:
        return exp(-0.5 * x * x)
    if activation == TANH:
        return 2.0 / (1.0 + exp(-2.0 * x)) - 1.0
    if activation == LOGISTIC:
        return 1.0 / (1.0 + exp(-x))
    if activation == NEGATE:
        return -x
    if activation == ABS:
        return abs(x)
    if activation == RELU:
        return maximum(x, 0.0)
    if activation == COS:
        return sincos_turns(0.5 * x)[1]  # cos πx
    return x * x
