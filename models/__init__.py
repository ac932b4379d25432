"""Settings, records, tables and the queries that several areas share."""
