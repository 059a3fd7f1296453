"""Seeds workspaces, and reads their prompt files and skills."""
