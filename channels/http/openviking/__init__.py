"""What the gateway does in front of an OpenViking server: it identifies callers there, and passes `/api/v1` on."""
