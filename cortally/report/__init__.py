"""Makes a benchmark's report: its contents, leaderboard, verdict, page and files."""
