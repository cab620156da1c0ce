"""Outside services: what is sent to them, and what comes from them."""
