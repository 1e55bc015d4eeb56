"""The closed loop at upright: its poles, its margins and its gains."""
