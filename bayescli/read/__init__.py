"""From text and files to the types of the core."""
