"""The store that gateways on several machines share."""
