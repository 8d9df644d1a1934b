"""A skill: whose it is, which one it is, its versions, its steps, and where its source lies."""
