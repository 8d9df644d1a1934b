"""The one service behind the TUI, the commands and the skill. Start at `service`."""
