"""An edit of a skill: where it comes from, its checks, and writing, committing and undoing it."""
