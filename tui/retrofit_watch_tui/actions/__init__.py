"""The keys' actions beyond the lists. An action that cannot be done raises a `UserError`."""
