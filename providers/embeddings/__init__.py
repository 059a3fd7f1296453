"""Makes the vectors with which past conversations are searched by meaning."""
