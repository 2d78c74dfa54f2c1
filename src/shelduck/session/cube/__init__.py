"""A running Cube in the place of the metric tier."""

from shelduck.session.cube.desk import CubeDesk

__all__ = ["CubeDesk"]
