"""Commands. `cli` imports them all at start-up, so each imports `tasks` inside its functions."""
