"""The world around the plant, what is observed of it, the episode loop and the scores."""
