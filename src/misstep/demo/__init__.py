"""The example: a plant shop's support agent, with seeded faults and a mended twin."""

from misstep.demo.command import demo, demo_store

__all__ = ["demo", "demo_store"]
