"""What each tab lists, and what it says of a decision. No Textual here."""
