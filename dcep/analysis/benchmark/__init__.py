"""Sets policies against each other: a leaderboard, their trade-offs, and who wins where."""
