"""These tools search the web and read pages."""
