"""Every built-in tool, offered or not, so that settings which name one can be checked."""

BUILT_IN_TOOLS = (
    *("read_file", "write_file", "edit_file", "list_dir", "exec"),
    *("web_search", "web_fetch", "generate_image", "message", "spawn", "cron", "load_tools"),
    *(f"openviking_{name}" for name in ("search", "multi_read", "list", "grep", "glob", "diff_paths")),
    *(f"openviking_{name}" for name in ("export", "add_resource", "memory_commit")),
)
