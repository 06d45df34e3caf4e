"""What each command accepts, and its help. Nothing here loads numpy."""
