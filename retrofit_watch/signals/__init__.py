"""Events to loads, work and friction: the one friction detector, for the hook and every reader."""
