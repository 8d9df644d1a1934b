"""What each tab lists, and what deciding one of its rows means. No Textual here."""
