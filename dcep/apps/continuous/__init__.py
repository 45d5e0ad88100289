"""Continuous queries. A node hosts operators, and coordinates the queries whose sink it is."""
