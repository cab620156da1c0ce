"""OpenHands events, from before and since its agent SDK (V0 and V1)."""
