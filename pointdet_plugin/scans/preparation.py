"""What was done to a scan."""

from typing import NamedTuple


class Preparation(NamedTuple):
    """Its text is one line, which is empty for a clean scan in metres with z up."""

    units: str | float = "m"
    up: str = "z"
    tilt: float = 0.0  # degrees
    storeys: int = 1
    strays: float = 0.0  # the share of the points that was set aside

    def __str__(self) -> str:
        units = self.units if isinstance(self.units, str) else f"units of {self.units:g} m"
        facts = {
            f"read in {units}": self.units != "m",
            f"{self.up} up": self.up != "z",
            f"levelled by {self.tilt:.1f} degrees": self.tilt > 0,
            f"{self.storeys} storeys": self.storeys > 1,
            f"{self.strays:.{int(self.strays < 0.0095)}%} strays": self.strays >= 0.001,
        }
        return ", ".join(fact for fact, holds in facts.items() if holds)
