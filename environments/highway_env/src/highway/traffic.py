"""The intersection's own class of traffic."""

from highway_env.vehicle.behavior import IDMVehicle


class CrossingVehicle(IDMVehicle):  # type: ignore[misc]  # highway-env has no types
    """The intersection writes its settings on the class, where they would change every road."""
