"""Assembles the parts from the configuration."""
