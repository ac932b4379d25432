"""Commands. Every module here is imported at start-up, so each imports `tasks` inside its functions."""
