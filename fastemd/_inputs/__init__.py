"""From arguments as users hold them to arrays that the core can read, and the messages for bad ones."""
