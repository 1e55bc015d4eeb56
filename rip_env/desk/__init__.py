"""A real rig: its firmware, the devices that this computer drives, and the recording of a run."""
