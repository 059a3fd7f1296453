"""Seeding, bootstrap files and skills."""
