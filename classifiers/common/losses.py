"""Losses summed over one tile. Each turns `outputs` (classes, rows) into the loss's derivatives by them."""

import math

import numpy as np
from numpy.typing import NDArray

from classifiers.common.tiles import WIDTH
from neuro import symbolic
from neuro.compiled.jit import inline
from neuro.compiled.lanes import exceeds, load, maximum, store, total, zeros
from neuro.compiled.traced import on_lanes

exp = on_lanes(symbolic.exp)


@inline
def cross_entropy(outputs: NDArray[np.float32], targets: NDArray[np.float32], spare: NDArray[np.float32]) -> float:
    """Of the softmax. `spare` is (2, WIDTH)."""
    zero, loss = zeros(outputs, WIDTH), 0.0
    for column in range(0, outputs.shape[1], WIDTH):
        largest = load(outputs, 0, column, zero)
        for c in range(1, len(outputs)):
            largest = maximum(load(outputs, c, column, zero), largest)
        normaliser = shortfall = real = zero
        for c in range(len(outputs)):
            below, target = load(outputs, c, column, zero) - largest, load(targets, c, column, zero)
            odds = exp(below)
            store(outputs, c, column, odds)
            normaliser += odds
            shortfall -= target * below
            real += target
        share = real / normaliser
        for c in range(len(outputs)):
            store(outputs, c, column, share * load(outputs, c, column, zero) - load(targets, c, column, zero))
        if total(abs(real * (real - 1.0))):  # some row has a weight other than 1
            store(spare, 0, 0, real)
            store(spare, 1, 0, normaliser)
            loss += total(shortfall)
            for lane in range(WIDTH):
                loss += spare[0, lane] * math.log(spare[1, lane])
            continue
        store(spare, 0, 0, 1.0 + real * (normaliser - 1.0))
        product = 1.0  # one logarithm serves every lane: a normaliser is at most the number of classes
        for lane in range(0, WIDTH, 2):
            product *= spare[0, lane] * spare[0, lane + 1]
        loss += total(shortfall) + math.log(product)
    return loss


@inline
def logistic_squares(outputs: NDArray[np.float32], targets: NDArray[np.float32]) -> float:
    """The squared error of logistic outputs."""
    zero, loss = zeros(outputs, WIDTH), 0.0
    for column in range(0, outputs.shape[1], WIDTH):
        real = squares = zero
        for c in range(len(outputs)):
            real += load(targets, c, column, zero)
        for c in range(len(outputs)):
            value = 1.0 / (1.0 + exp(-load(outputs, c, column, zero)))
            error = value - exceeds(load(targets, c, column, zero), 0.0)
            store(outputs, c, column, 2.0 * real * error * value * (1.0 - value))
            squares += real * error * error
        loss += total(squares)
    return loss
