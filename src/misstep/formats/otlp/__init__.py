"""OTLP as it comes over the wire: requests to deliveries, and deliveries to runs."""
