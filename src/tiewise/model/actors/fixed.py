"""How a model tells the checks that it was fitted to every actor's degrees."""

from typing import Protocol, runtime_checkable


@runtime_checkable
class FixedEffects(Protocol):
    """A model that can give each actor coefficients of its own."""

    @property
    def fixed_actor_effects(self) -> bool:
        """Whether it does. Random effects are shrunken, and do not count."""
