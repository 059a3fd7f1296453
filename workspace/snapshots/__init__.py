"""Records what each turn changes in a workspace, so that it can be shown and undone."""
