"""Where files and commands live; one file per backend."""
