"""From a controller to source code for firmware."""
