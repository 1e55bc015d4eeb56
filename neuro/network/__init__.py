"""Networks: their structure, their step, their interpreter, their equations, their code and their picture."""

from neuro.network.graph import Network, Networks, Node

__all__ = ["Network", "Networks", "Node"]
