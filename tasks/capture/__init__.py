"""From an agent's transcripts to stored, scrubbed turns."""
