"""What each command does: read, call the core, and build a Result. Nothing here prints."""
