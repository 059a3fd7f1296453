"""Stand-ins and fixtures that several test folders share."""
