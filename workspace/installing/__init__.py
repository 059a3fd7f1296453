"""Installs skills from git repositories, folders and zip files, and runs nothing that they hold."""
