"""Works out why a call failed, what fixed it, and whether the failure was expected."""
