"""The example: a plant shop's support agent, with seeded faults and a mended twin."""

from misstep.demo.runner import record_runs

__all__ = ["record_runs"]
