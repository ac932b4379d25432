"""From stored turns to tasks, runs and candidates."""
