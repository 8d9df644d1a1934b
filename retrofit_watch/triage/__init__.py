"""The one service behind the TUI, the commands and the skill. Start reading at `service`."""
