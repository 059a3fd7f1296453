"""`ov.conf` as pydantic models, and the paths of the data folder."""
