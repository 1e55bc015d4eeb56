"""What a controller is asked to do: the starts, the bands and the costs."""
