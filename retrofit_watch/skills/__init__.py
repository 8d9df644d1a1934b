"""Works out a skill's owner, identity, versions and steps, and where its source lies."""
