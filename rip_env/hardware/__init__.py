"""What a real pendulum adds to the ideal one, and the way from a controller to firmware."""
