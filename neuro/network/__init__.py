"""Networks: their structure, their one evaluator, their equations and their picture."""

from neuro.network.graph import VALUE_LIMIT, Network, Networks, Node, propagate

__all__ = ["VALUE_LIMIT", "Network", "Networks", "Node", "propagate"]
