"""The SQLite store. `schema` has the tables, `database` the file, and the rest one subject each."""
