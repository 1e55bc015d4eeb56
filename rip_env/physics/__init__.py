"""The machine: its parameters, its equations of motion and their linearisation."""
