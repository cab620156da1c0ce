"""OpenTelemetry: envelopes yield raw spans, and conventions say what their attributes mean."""
