"""Plain data to styled text. Foreign text goes in through `Content(…)`, never through markup."""
