"""Events that are tied to places, after STEAM. docs/proximity.md describes the model."""
