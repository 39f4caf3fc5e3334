"""Files and frames to a Sample."""
